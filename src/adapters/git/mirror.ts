import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { type Policy, parsePolicy, readPolicyAmong } from '../../config/policy.ts';
import type { Parsed } from '../../config/yaml-file.ts';
import { createBare, GitError, git, gitSucceeds, readRef } from './git.ts';

const COMMITS_REMEMBERED = 500;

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
  #fetches = 0;
  #lastFetch: { number: number; source: string; sha: string } | undefined;
  // What is true of a commit stays true, and starting git costs more than any of these questions.
  readonly #whole = new LRUCache<string, true>({ max: COMMITS_REMEMBERED });
  readonly #policies = new LRUCache<string, Parsed<Policy>>({ max: 10 });
  readonly #submodules = new LRUCache<string, boolean>({ max: 10 });

  constructor(folder: string) {
    this.folder = folder;
    this.objects = join(folder, 'objects');
  }

  /** The newest commit of a branch, or undefined when there is no such branch. */
  async fetchBranch(remote: Remote, branch: string): Promise<string | undefined> {
    try {
      return await this.#fetch(remote, `refs/heads/${branch}`, `refs/control/tips/${hash('sha1', branch)}`);
    } catch (error) {
      if (error instanceof GitError && error.output.includes("couldn't find remote ref")) return undefined;
      throw error;
    }
  }

  /** With `branch`, the commit is looked for there first, which leaves no ref behind for each. */
  async ensureCommit(remote: Remote, sha: string, branch?: string): Promise<void> {
    if (await this.#holds(sha)) return;
    if (branch && (await this.fetchBranch(remote, branch))) return this.ensureCommit(remote, sha);
    await this.#fetch(remote, sha, `refs/control/kept/${sha}`);
  }

  contains(commit: string, ancestor: string): Promise<boolean> {
    return gitSucceeds(this.folder, ['merge-base', '--is-ancestor', ancestor, commit]);
  }

  hasSubmodules(sha: string): Promise<boolean> {
    return remembered(this.#submodules, sha, async () => {
      if (!(await git(this.folder, ['ls-tree', sha, '.gitmodules']))) return false;
      return /^160000/m.test(await git(this.folder, ['ls-tree', '-r', '--format=%(objectmode)', sha]));
    });
  }

  readPolicy(sha: string): Promise<Parsed<Policy>> {
    return remembered(this.#policies, sha, async () => {
      const listing = await git(this.folder, ['ls-tree', '-l', '-z', sha, '.github/']);
      const files = [...listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)].map(
        ([, mode = '', blob = '', size, path = '']) => ({ path, blob, size: Number(size), isPlain: /^100/.test(mode) }),
      );
      return (
        (await readPolicyAmong(files, ({ blob }) => git(this.folder, ['cat-file', 'blob', blob]))) ?? parsePolicy('')
      );
    });
  }

  async #holds(sha: string): Promise<boolean> {
    if (!existsSync(this.folder)) return false;
    const complete = ['rev-list', '--quiet', '--objects', sha, '--not', '--all'];
    if (!this.#whole.has(sha) && (await gitSucceeds(this.folder, complete))) this.#whole.set(sha, true);
    return this.#whole.has(sha);
  }

  async #fetch({ url, token, signal }: Remote, source: string, ref: string): Promise<string> {
    const earlierFetches = this.#fetches;
    await this.#fetching.acquire();
    try {
      // One that began after this call is as fresh as its own would be.
      const last = this.#lastFetch;
      if (last?.source === source && last.number > earlierFetches) return last.sha;
      const number = ++this.#fetches;
      await this.#create();
      // Only this process fetches here, so a lock is what a killed fetch left behind.
      await rm(join(this.folder, `${ref}.lock`), { force: true });
      const args = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--', url, `+${source}:${ref}`];
      await git(this.folder, args, { token: await token(), signal });
      await utimes(this.folder, new Date(), new Date());
      const sha = await readRef(this.folder, ref);
      this.#lastFetch = { number, source, sha };
      this.#whole.set(sha, true);
      return sha;
    } finally {
      this.#fetching.release();
    }
  }

  async #create(): Promise<void> {
    if (existsSync(this.folder)) return;
    this.#whole.clear();
    const draft = `${this.folder}.new`;
    await rm(draft, { recursive: true, force: true });
    await createBare(draft);
    await rename(draft, this.folder);
  }
}

async function remembered<Value extends NonNullable<unknown>>(
  known: LRUCache<string, Value>,
  sha: string,
  find: () => Promise<Value>,
): Promise<Value> {
  const value = known.get(sha) ?? (await find());
  known.set(sha, value);
  return value;
}
