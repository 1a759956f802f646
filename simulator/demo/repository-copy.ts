import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parse, stringify } from 'yaml';
import { GitError, git, gitSucceeds } from '../../adapters/git/git.ts';
import { Mirror } from '../../adapters/git/mirror.ts';
import { POLICY_PATH, type Policy } from '../../config/policy.ts';
import { PROJECT_FILES, type ProjectFiles } from '../../config/project-files.ts';
import { SetupError } from '../../core/errors.ts';
import { copyLfsObjects } from '../git-repository.ts';

const BRANCH = 'refs/heads/main';

/** A bare copy of the HEAD of a user's repository. Theirs is only ever read. */
export class RepositoryCopy {
  /** The root of the user's work tree. */
  readonly original: string;
  readonly originalHead: string;
  readonly folder: string;
  /** Whether the copy has a policy that the original has not. */
  hasAddedPolicy = false;

  private constructor(original: string, originalHead: string, folder: string) {
    this.original = original;
    this.originalHead = originalHead;
    this.folder = folder;
  }

  static async of(path: string, folder: string, signal: AbortSignal): Promise<RepositoryCopy> {
    await mkdir(folder);
    const original = await git(folder, ['-C', resolve(path), 'rev-parse', '--show-toplevel']).catch(
      (error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        throw new SetupError(`--repo must be a git repository with a work tree. Of ${path}, git says: ${error.output}`);
      },
    );
    if (!(await gitSucceeds(original, ['rev-parse', '--verify', 'HEAD']))) {
      throw new SetupError(`${original} has no commit yet, and only what is committed is copied.`);
    }
    // A shallow or partial clone cannot hand over its history, so its copy starts at HEAD.
    const lacksHistory =
      (await git(original, ['rev-parse', '--is-shallow-repository'])) === 'true' ||
      (await gitSucceeds(original, ['config', '--get-regexp', 'promisor$']));
    await git(folder, ['init', '--quiet', '--bare', '--template=', '--initial-branch=main']);
    const extent = lacksHistory ? ['--no-tags', '--depth=1'] : [];
    await git(folder, ['fetch', '--quiet', ...extent, '--', original, `HEAD:${BRANCH}`], { signal });
    await copyLfsObjects(original, folder);
    const copy = new RepositoryCopy(original, await git(folder, ['rev-parse', BRANCH]), folder);
    if (lacksHistory) await copy.#commit(['HEAD^{tree}'], `Copy ${copy.originalHead}`);
    return copy;
  }

  async projectFiles(): Promise<ProjectFiles> {
    const files: ProjectFiles = {};
    const listing = await git(this.folder, ['ls-tree', 'HEAD', '--', ...PROJECT_FILES]);
    for (const [, blob = '', name = ''] of listing.matchAll(/^100\d+ blob (\w+)\t(.+)$/gm)) {
      files[name] = await git(this.folder, ['cat-file', 'blob', blob]);
    }
    return files;
  }

  /** The committed policy, if there is one. */
  async policy(): Promise<Policy | undefined> {
    const names = await git(this.folder, ['ls-tree', '--name-only', 'HEAD', '.github/']);
    if (!/^\.github\/control\.ya?ml$/im.test(names)) return undefined;
    const parsed = await new Mirror(this.folder).readPolicy('HEAD');
    if ('problems' in parsed) throw new SetupError(parsed.problems.join('\n'));
    return parsed.value;
  }

  /** Keeps the other settings as they were written, since a loaded policy has its durations in another form. */
  async commitPolicy(changes: Partial<Policy>): Promise<void> {
    const file = `HEAD:${POLICY_PATH}`;
    const exists = await gitSucceeds(this.folder, ['cat-file', '-e', file]);
    const policy = { ...parse(exists ? await git(this.folder, ['cat-file', 'blob', file]) : ''), ...changes };
    const blob = await git(this.folder, ['hash-object', '-w', '--stdin'], { input: stringify(policy) });
    await git(this.folder, ['read-tree', 'HEAD']);
    await git(this.folder, ['update-index', '--add', '--cacheinfo', `100644,${blob},${POLICY_PATH}`]);
    await this.#commit([await git(this.folder, ['write-tree']), '-p', 'HEAD'], 'Tell Control how to check a change');
    this.hasAddedPolicy = true;
  }

  async #commit(treeAndParents: string[], message: string): Promise<void> {
    const sha = await git(this.folder, ['commit-tree', ...treeAndParents, '-m', message]);
    await git(this.folder, ['update-ref', BRANCH, sha]);
  }
}
