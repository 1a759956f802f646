import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { cachedFile } from '../store/cached-file.ts';
import { CONTROL_FOLDER } from './layout.ts';
import type { Mount } from './sandbox.ts';

const PRELOAD = "for (const name of ['fs', 'fs/promises', 'os', 'path', 'stream']) require(name);";

/**
 * A start-up snapshot for `--snapshot-blob`, made once for each build of Node. Those of conda-forge and Debian come
 * without one, and take three times as long to start each of Control's programs in a sandbox.
 */
export function nodeSnapshot(): Mount {
  const { size, mtimeMs } = statSync(process.execPath);
  const build = JSON.stringify([process.execPath, size, mtimeMs, process.versions]);
  const script = cachedFile(`${PRELOAD} // ${build}`, '.cjs');
  const host = `${script}.blob`;
  if (!existsSync(host)) {
    const partial = `${host}.${randomUUID()}`;
    execFileSync(process.execPath, ['--snapshot-blob', partial, '--build-snapshot', script], { env: {}, cwd: '/' });
    // Not a rename: after a power cut, an empty snapshot would keep every sandbox from starting.
    writeFileAtomic.sync(host, readFileSync(partial));
    rmSync(partial);
  }
  return { host, inside: join(CONTROL_FOLDER, 'node.blob') };
}
