import { randomBytes } from 'node:crypto';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** The kernel takes 107 bytes on Linux and 103 on macOS. */
const MAX_SOCKET_PATH_BYTES = 103;

export interface SocketPath {
  path: string;
  remove(): Promise<void>;
}

/** A new name for a socket in `folder`. Where that is too long it goes through a link, and the folder still guards it. */
export async function reserveSocketPath(folder: string): Promise<SocketPath> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const id = randomBytes(6).toString('hex');
  const direct = resolve(folder, `${id}.sock`);
  if (Buffer.byteLength(direct) <= MAX_SOCKET_PATH_BYTES)
    return { path: direct, remove: () => rm(direct, { force: true }) };

  const link = `/tmp/control-gateway-${id}`;
  await symlink(resolve(folder), link);
  return {
    path: join(link, `${id}.sock`),
    async remove() {
      await Promise.all([rm(direct, { force: true }), rm(link, { force: true })]);
    },
  };
}
