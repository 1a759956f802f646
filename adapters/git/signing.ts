import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { readSecretFile } from '../../config/secrets.ts';
import { SetupError } from '../../core/errors.ts';

const NEEDS = 'It must be an SSH private key with no passphrase, as "ssh-keygen -t ed25519" makes one.';

/** Runs `work` with a copy of the key in `folder`: ssh-keygen refuses a file that others can read, as Docker's secrets are. */
export async function withKeyCopy<Result>(
  file: string,
  folder: string,
  work: (copy: string) => Promise<Result>,
): Promise<Result> {
  const copy = join(folder, 'signing-key');
  await writeFile(copy, `${readSecretFile(file).replaceAll('\r', '')}\n`, { mode: 0o600 });
  return work(copy);
}

/** Returns the key's public half. */
export async function checkSigningKey(file: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'control-key-'));
  const read = withKeyCopy(file, folder, (copy) =>
    execa('ssh-keygen', ['-y', '-P', '', '-f', copy], { reject: false }),
  );
  const { failed, code, stdout } = await read.finally(() => rm(folder, { recursive: true }));
  if (code === 'ENOENT') throw new SetupError("commits.signing_key_file needs ssh-keygen. Install OpenSSH's client.");
  if (failed) throw new SetupError(`commits.signing_key_file: ${file} cannot be used. ${NEEDS}`);
  return stdout;
}
