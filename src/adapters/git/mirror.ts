import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'es-toolkit';
import { MAX_POLICY_BYTES, POLICY_PATH, type Policy, parsePolicy } from '../../config/policy.ts';
import type { Parsed } from '../../config/yaml-file.ts';
import { GitError, git, gitSucceeds } from './git.ts';

export interface Remote {
  url: string;
  /** Asked for just before each use, as an App's token may not last. */
  token(): Promise<string>;
  signal: AbortSignal;
}

/** A host's bare copy of what is published in one repository. Unpublished work never enters it: sandboxes read it. */
export class Mirror {
  readonly folder: string;
  readonly objects: string;
  readonly #fetching = new Mutex();

  constructor(folder: string) {
    this.folder = folder;
    this.objects = join(folder, 'objects');
  }

  /** The newest commit of a branch, or undefined when there is no such branch. */
  async fetchBranch(remote: Remote, branch: string): Promise<string | undefined> {
    try {
      return await this.#fetch(
        remote,
        `refs/heads/${branch}`,
        `refs/control/tips/${createHash('sha1').update(branch).digest('hex')}`,
      );
    } catch (error) {
      if (error instanceof GitError && error.output.includes("couldn't find remote ref")) return undefined;
      throw error;
    }
  }

  /** With `branch`, the commit is looked for there first, which leaves no ref behind for each. */
  async ensureCommit(remote: Remote, sha: string, branch?: string): Promise<void> {
    const complete = ['rev-list', '--quiet', '--objects', sha, '--not', '--all'];
    if (existsSync(this.folder) && (await gitSucceeds(this.folder, complete))) return;
    if (branch && (await this.fetchBranch(remote, branch))) return this.ensureCommit(remote, sha);
    await this.#fetch(remote, sha, `refs/control/kept/${sha}`);
  }

  contains(commit: string, ancestor: string): Promise<boolean> {
    return gitSucceeds(this.folder, ['merge-base', '--is-ancestor', ancestor, commit]);
  }

  async hasSubmodules(commit: string): Promise<boolean> {
    if (!(await git(this.folder, ['ls-tree', commit, '.gitmodules']))) return false;
    return /^160000/m.test(await git(this.folder, ['ls-tree', '-r', '--format=%(objectmode)', commit]));
  }

  async readPolicy(commit: string): Promise<Parsed<Policy>> {
    const listing = await git(this.folder, ['ls-tree', '-l', '-z', commit, '.github/']);
    const entries = listing.split('\0').map((line) => /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line) ?? []);
    // Taking a misnamed policy for none would publish without the checks that it asks for.
    const alike = entries.filter(([, , , , path]) => /^\.github\/control\.ya?ml$/i.test(path ?? ''));
    const [, mode, blob, size, path] = alike.find((entry) => entry[4] === POLICY_PATH) ?? alike[0] ?? [];
    if (!blob) return parsePolicy('');
    if (!mode?.startsWith('100')) return { problems: [`${path}: must be a plain file, not a link or a folder`] };
    if (Number(size) > MAX_POLICY_BYTES)
      return { problems: [`${path}: is larger than ${MAX_POLICY_BYTES / 1024} KiB`] };
    return parsePolicy(await git(this.folder, ['cat-file', 'blob', blob]), path);
  }

  async #fetch({ url, token, signal }: Remote, source: string, ref: string): Promise<string> {
    await this.#fetching.acquire();
    try {
      await this.#create();
      // Only this process fetches here, so a lock is what a killed fetch left behind.
      await rm(join(this.folder, `${ref}.lock`), { force: true });
      const args = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--', url, `+${source}:${ref}`];
      await git(this.folder, args, { token: await token(), signal });
      await utimes(this.folder, new Date(), new Date());
      return await git(this.folder, ['rev-parse', ref]);
    } finally {
      this.#fetching.release();
    }
  }

  async #create(): Promise<void> {
    if (existsSync(this.folder)) return;
    const draft = `${this.folder}.new`;
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft, { recursive: true });
    await git(draft, ['init', '--quiet', '--bare', '--template=']);
    await rename(draft, this.folder);
  }
}
