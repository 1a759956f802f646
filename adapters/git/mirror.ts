import { existsSync } from 'node:fs';
import { glob, rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { limitAsync } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import { type Policy, parsePolicy, readPolicyAmong } from '../../config/policy.ts';
import type { Parsed } from '../../config/yaml-file.ts';
import type { Conventions } from '../../core/wording/conventions.ts';
import { unless } from '../store/disk.ts';
import { readConventions } from './conventions.ts';
import { createBare, git, gitSucceeds, readRef } from './git.ts';
import { gitPing, guarded, type Remote, remoteGit } from './remote.ts';

const COMMITS_REMEMBERED = 500;
const BRANCHES_AND_TAGS = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];

export type { Remote };

type ListedFile = { path: string; blob: string; size: number; isPlain: boolean };

/** A host's bare copy of what is published in one repository. Unpublished work never enters it: sandboxes read it. */
export class Mirror {
  readonly folder: string;
  readonly objects: string;
  readonly #oneAtATime = limitAsync((job: () => Promise<void>) => job(), 1);
  #fetches = 0;
  #lastFullFetch = 0;
  #mayHaveLocks = true;
  readonly #submodules = new Map<string, Mirror>();
  // What is true of a commit stays true, and starting git costs more than any of these questions.
  readonly #whole = new LRUCache<string, true>({ max: COMMITS_REMEMBERED });
  readonly #listings = new LRUCache<string, string>({ max: 10 });
  readonly #policies = new LRUCache<string, Parsed<Policy>>({ max: 10 });

  readonly #conventions = new LRUCache<string, Conventions>({ max: 10 });

  constructor(folder: string) {
    this.folder = folder;
    this.objects = join(folder, 'objects');
  }

  /** Brings all branches and tags up to date. Returns the newest commit of this branch, if there is one. */
  async fetchBranch(remote: Remote, branch: string): Promise<string | undefined> {
    await this.#fetch(remote, BRANCHES_AND_TAGS);
    const sha = await unless(['ENOENT', 'ENOTDIR', 'EISDIR'], readRef(this.folder, `refs/heads/${branch}`));
    if (sha) this.#whole.set(sha, true);
    return sha;
  }

  /** As of the last fetch. As in GitHub's own patterns, `*` stops at a slash. */
  async branchesMatching(patterns: string[]): Promise<string[]> {
    const names = await git(this.folder, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']);
    return names.split('\n').filter((name) => name && picomatch.isMatch(name, patterns, { nonegate: true }));
  }

  async ensureCommit(remote: Remote, sha: string): Promise<void> {
    if (await this.holds(sha)) return;
    await this.#fetch(remote, BRANCHES_AND_TAGS);
    if (!(await this.holds(sha))) await this.#fetch(remote, [`+${sha}:refs/control/kept/${sha}`]);
  }

  /** The mirror of one of its submodules. It lies inside this one, so only this repository's sandboxes see it. */
  submodule(name: string): Mirror {
    const mirror = this.#submodules.get(name) ?? new Mirror(join(this.folder, 'modules', name));
    this.#submodules.set(name, mirror);
    return mirror;
  }

  contains(commit: string, ancestor: string): Promise<boolean> {
    return gitSucceeds(this.folder, ['merge-base', '--is-ancestor', ancestor, commit]);
  }

  async readPolicy(sha: string): Promise<Parsed<Policy>> {
    const known = this.#policies.get(sha);
    if (known) return known;
    const found = await readPolicyAmong(await this.#listGitHubFolder(sha), ({ blob }) =>
      git(this.folder, ['cat-file', 'blob', blob]),
    );
    const policy = found ?? parsePolicy('');
    this.#policies.set(sha, policy);
    return policy;
  }

  async hasWorkflows(sha: string): Promise<boolean> {
    return (await this.#listGitHubFolder(sha)).some(({ path }) => path === '.github/workflows');
  }

  async #listGitHubFolder(sha: string): Promise<ListedFile[]> {
    const listing = this.#listings.get(sha) ?? (await git(this.folder, ['ls-tree', '-l', '-z', sha, '.github/']));
    this.#listings.set(sha, listing);
    return [...listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)].map(
      ([, mode = '', blob = '', size, path = '']) => ({ path, blob, size: Number(size), isPlain: /^100/.test(mode) }),
    );
  }

  async readConventions(sha: string): Promise<Conventions> {
    const conventions = this.#conventions.get(sha) ?? (await readConventions(this.folder, sha));
    this.#conventions.set(sha, conventions);
    return conventions;
  }

  async holds(sha: string): Promise<boolean> {
    if (!existsSync(this.folder)) return false;
    const complete = ['rev-list', '--quiet', '--objects', sha, '--not', '--all'];
    if (!this.#whole.has(sha) && (await gitSucceeds(this.folder, complete))) this.#whole.set(sha, true);
    return this.#whole.has(sha);
  }

  #fetch(remote: Remote, refspecs: string[]): Promise<void> {
    const transfer = { route: 'git fetch', target: remote.url, probe: gitPing(remote, this.folder) };
    return guarded(remote, transfer, (admitted) => this.#fetchExclusively(admitted, refspecs));
  }

  #fetchExclusively(remote: Remote, refspecs: string[]): Promise<void> {
    const isFull = refspecs === BRANCHES_AND_TAGS;
    const earlierFetches = this.#fetches;
    return this.#oneAtATime(async () => {
      remote.signal.throwIfAborted();
      // One that began after this call is as fresh as its own would be.
      if (isFull && this.#lastFullFetch > earlierFetches) return;
      const number = ++this.#fetches;
      await this.#create();
      if (this.#mayHaveLocks) await this.#removeLocks();
      this.#mayHaveLocks = true;
      const args = ['fetch', '--quiet', '--prune', '--no-tags', '--no-write-fetch-head', '--', remote.url, ...refspecs];
      // With a damaged HEAD, git would look further up, and fetch into a project that holds data_dir.
      await remoteGit(remote, this.folder, args, { env: { GIT_DIR: '.' } });
      this.#mayHaveLocks = false;
      await utimes(this.folder, new Date(), new Date());
      if (isFull) this.#lastFullFetch = number;
    });
  }

  /** Only this process fetches here, so a lock is what a killed fetch left behind. */
  async #removeLocks(): Promise<void> {
    for await (const lock of glob(['refs/**/*.lock', 'packed-refs.{lock,new}'], { cwd: this.folder }))
      await rm(join(this.folder, lock), { force: true });
  }

  async #create(): Promise<void> {
    if (existsSync(this.folder)) return;
    this.#whole.clear();
    this.#submodules.clear();
    const draft = `${this.folder}.new`;
    await rm(draft, { recursive: true, force: true });
    await createBare(draft);
    await rename(draft, this.folder);
  }
}
