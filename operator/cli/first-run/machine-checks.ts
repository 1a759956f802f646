import { existsSync } from 'node:fs';
import { access, constants, statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { execa } from 'execa';
import type { Config } from '../../../config/control-schema.ts';
import { formatCount } from '../../../core/wording/text.ts';
import { type CheckResult, check, type Finding, fail, ok } from './findings.ts';

const OLDEST_NODE = '24.5';
/** The first with `git merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';
const VERSION_WITHIN_MS = 60_000;

export function checkNode(): Promise<Finding> {
  const fix = `Install Node ${OLDEST_NODE} or newer: nvm install 24`;
  return check('node', fix, () => atLeast(process.versions.node, OLDEST_NODE, fix));
}

export function checkGit(): Promise<Finding> {
  const fix = `Install git ${OLDEST_GIT} or newer, and put it on the PATH.`;
  return check('git', fix, async () => atLeast(await versionOf('git'), OLDEST_GIT, fix));
}

export function checkDataDir({ data_dir: path, host }: Config): Promise<Finding> {
  return check('data_dir', 'Set data_dir to a folder that this user can write.', async () => {
    let nearest = path;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    // With the slash, a file in the way is an error too.
    await access(`${nearest}/`, constants.W_OK);
    const { bavail, bsize } = await statfs(nearest);
    const freeMb = Math.floor((bavail * bsize) / 2 ** 20);
    const detail = `${path} has ${formatCount(freeMb)} MB free`;
    if (freeMb >= host.min_free_mb) return ok(detail);
    return fail(detail, `Free some disk, or lower host.min_free_mb from ${formatCount(host.min_free_mb)}.`);
  });
}

export async function versionOf(program: string): Promise<string> {
  const run = await execa(program, ['--version'], { timeout: VERSION_WITHIN_MS, stdin: 'ignore', reject: false });
  if (run.code === 'ENOENT') throw new Error(`${program} is not on the PATH`);
  const [version] = (!run.failed && /\d+(\.\d+)+/.exec(run.stdout)) || [];
  if (version) return version;
  throw new Error(`${program} --version failed: ${run.stderr || run.shortMessage || run.stdout}`);
}

function atLeast(version: string, oldest: string, fix: string): CheckResult {
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0 ? ok(version) : fail(`${version} is too old`, fix);
}
