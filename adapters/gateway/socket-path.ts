import { randomBytes } from 'node:crypto';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** The kernel takes 107 bytes on Linux and 103 on macOS. */
const MAX_SOCKET_PATH_BYTES = 103;

/** A new name for a socket in `folder`. Where that is too long it goes through a link, and the folder still guards it. */
export async function reserveSocketPath(folder: string, cleanups: AsyncDisposableStack): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const id = randomBytes(6).toString('hex');
  const direct = resolve(folder, `${id}.sock`);
  cleanups.defer(() => rm(direct, { force: true }));
  if (Buffer.byteLength(direct) <= MAX_SOCKET_PATH_BYTES) return direct;

  const link = `/tmp/control-gateway-${id}`;
  await symlink(resolve(folder), link);
  cleanups.defer(() => rm(link, { force: true }));
  return join(link, `${id}.sock`);
}
