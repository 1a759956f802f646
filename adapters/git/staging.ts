import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sortPushRefusal } from '../../core/pull/refusals.ts';
import { BUNDLE_REF } from '../workspaces/inside/names.mjs';
import { unbundle } from './bundle.ts';
import { committing, createBare, GitError, git } from './git.ts';
import type { Mirror } from './mirror.ts';
import { guarded, type Remote, remoteGit } from './remote.ts';

export type PushOutcome = { pushed: true } | { movedTo: string | undefined };

interface CommitText {
  message: string;
  author: { name: string; email: string };
  /** The file of an SSH key to sign with. */
  key?: string | undefined;
}

/** A throwaway repository on the host that borrows the mirror's objects and holds one Issue's unpublished work. */
export class Staging {
  readonly folder: string;
  readonly #signal: AbortSignal | undefined;

  private constructor(folder: string, signal: AbortSignal | undefined) {
    this.folder = folder;
    this.#signal = signal;
  }

  static async create(scratch: string, mirror: Mirror, signal?: AbortSignal): Promise<Staging> {
    const folder = join(scratch, 'staging.git');
    await createBare(folder, { isLasting: false });
    await writeFile(join(folder, 'objects/info/alternates'), `${mirror.objects}\n`);
    return new Staging(folder, signal);
  }

  /** Checks every object on the way in, and returns the bundle's commit. */
  import(bundle: string): Promise<string> {
    return unbundle(this.folder, bundle, this.#signal);
  }

  treeOf(commit: string): Promise<string> {
    return this.git(['rev-parse', `${commit}^{tree}`]);
  }

  async treesOf(first: string, second: string): Promise<[string, string]> {
    return (await this.git(['rev-parse', `${first}^{tree}`, `${second}^{tree}`])).split('\n') as [string, string];
  }

  /** Only the tree comes from the agent. Its own commits, with their messages and interim contents, stay behind. */
  commit(tree: string, parents: string[], { message, author, key }: CommitText): Promise<string> {
    const signing = key ? ['-c', 'gpg.format=ssh', '-c', `user.signingKey=${key}`] : [];
    const args = [
      ...signing,
      'commit-tree',
      ...(key ? ['-S'] : []),
      tree,
      ...parents.flatMap((parent) => ['-p', parent]),
    ];
    return git(this.folder, args, { signal: this.#signal, input: message, env: committing(author) });
  }

  messageOf(commit: string): Promise<string> {
    return this.git(['log', '-1', '--format=%B', commit]);
  }

  /** A commit that only passes between Control's own steps. */
  draft(tree: string, parent: string): Promise<string> {
    return this.git(['commit-tree', tree, '-p', parent, '-m', 'Work in progress']);
  }

  /** A draft on top of `commit` with these files in place of its own. One without an `id` is removed. */
  async draftWith(
    commit: string,
    files: { path: string; mode?: string | undefined; id?: string | undefined }[],
  ): Promise<string> {
    // Removals go first, as a file may take the place of a folder.
    const entries = files
      .toSorted((a, b) => Number(a.id !== undefined) - Number(b.id !== undefined))
      .map(({ path, mode = '100644', id }) => `${id ? `${mode} ${id}` : `0 ${'0'.repeat(commit.length)}`}\t${path}\0`);
    await this.git(['read-tree', commit]);
    await this.git(['update-index', '-z', '--index-info'], entries.join(''));
    return this.draft(await this.git(['write-tree']), commit);
  }

  writeBlob(text: string): Promise<string> {
    return this.git(['hash-object', '-w', '--stdin'], text);
  }

  /** Writes a bundle of all that the commit has beyond `known`. */
  async bundle(sha: string, known: string[], file: string): Promise<void> {
    await writeFile(join(this.folder, BUNDLE_REF), `${sha}\n`);
    await this.git(['bundle', 'create', '--quiet', file, BUNDLE_REF, '--not', ...known]);
  }

  /** Moves the branch from `expected` (undefined: it must not exist) to `sha`. Throws a refusal. */
  async ensurePushed(
    remote: Remote,
    branch: string,
    sha: string,
    expected: string | undefined,
    isOwn = true,
  ): Promise<PushOutcome> {
    const ref = `refs/heads/${branch}`;
    const lease = `--force-with-lease=${ref}:${expected ?? ''}`;
    const args = ['push', '--porcelain', lease, '--', remote.url, `${sha}:${ref}`];
    const failure = await this.#ask(remote, ref, args).then(
      () => undefined,
      (error: unknown) => error,
    );
    if (failure === undefined) return { pushed: true };
    // The reply may be all that was lost.
    const after = await this.#remoteHead(remote, ref).catch(() => Promise.reject(failure));
    if (after === sha) return { pushed: true };
    // A branch that was deleted holds nobody's commits, so one of Control's may be made again.
    if (isOwn && after === undefined && expected !== undefined)
      return this.ensurePushed(remote, branch, sha, undefined);
    if (after !== expected) return { movedTo: after };
    throw failure;
  }

  /** Deletes the branch if it is still at `sha`. A repository that does not let it go keeps it. */
  async ensureDeleted(remote: Remote, branch: string, sha: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    if ((await this.#remoteHead(remote, ref)) !== sha) return;
    const args = ['push', '--porcelain', `--force-with-lease=${ref}:${sha}`, '--', remote.url, `:${ref}`];
    await this.#ask(remote, ref, args).catch((error: unknown) => {
      if (!(error instanceof GitError) || sortPushRefusal(error.output).kind === 'passing') throw error;
    });
  }

  /** Runs `work` while GitHub has the commit under a ref of Control's own. */
  async whileUploaded<Result>(remote: Remote, ref: string, sha: string, work: () => Promise<Result>): Promise<Result> {
    await this.#ask(remote, ref, ['push', '--porcelain', '--', remote.url, `+${sha}:${ref}`]);
    try {
      return await work();
    } finally {
      await this.#ask(remote, ref, ['push', '--porcelain', '--', remote.url, `:${ref}`]);
    }
  }

  async fetchCommit(remote: Remote, sha: string): Promise<void> {
    await this.#ask(remote, sha, ['fetch', '--quiet', '--no-tags', '--', remote.url, sha]);
  }

  git(args: string[], input?: string): Promise<string> {
    return git(this.folder, args, { signal: this.#signal, input });
  }

  #ask(remote: Remote, ref: string, args: string[]): Promise<string> {
    // These carry one commit at most, so the server has no reason for a long silence.
    const env = { GIT_HTTP_LOW_SPEED_TIME: '30' };
    return guarded(remote, { route: `git ${args[0]}`, target: ref }, (admitted) =>
      remoteGit(admitted, this.folder, args, { env }),
    );
  }

  async #remoteHead(remote: Remote, ref: string): Promise<string | undefined> {
    const listing = await this.#ask(remote, ref, ['ls-remote', '--', remote.url, ref]);
    return listing
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t')[0];
  }
}
