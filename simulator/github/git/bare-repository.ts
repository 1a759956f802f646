import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { PRE_RECEIVE_HOOK } from './pre-receive.ts';

export const NO_COMMIT = '0'.repeat(40);

const SETTINGS = [
  'gc.auto=0',
  'receive.autogc=false',
  'receive.hideRefs=refs/pull',
  'uploadpack.allowAnySHA1InWant=true',
  'uploadpack.allowFilter=true',
  'core.quotePath=false',
].flatMap((setting) => ['-c', setting]);

interface RunOptions {
  input?: Uint8Array | string;
  env?: Record<string, string>;
}

interface Outcome {
  ok: boolean;
  output: Buffer;
  stderr: string;
}

/** The real git repository behind a repository of the local GitHub. */
export class BareRepository {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  async attempt(args: string[], { input = '', env }: RunOptions = {}): Promise<Outcome> {
    const result = await execa('git', [...SETTINGS, ...args], {
      cwd: this.path,
      input,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: 2 ** 31,
      reject: false,
      // The user's own git settings, such as signing or hooks, must not apply on a server.
      extendEnv: false,
      env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', ...env },
    });
    const stderr = Buffer.from(result.stderr).toString().trim() || (result.shortMessage ?? '');
    return { ok: !result.failed, output: Buffer.from(result.stdout), stderr };
  }

  async bytes(args: string[], options?: RunOptions): Promise<Buffer> {
    const { ok, output, stderr } = await this.attempt(args, options);
    if (!ok) throw new Error(`git ${args[0]} failed: ${stderr}`);
    return output;
  }

  async run(args: string[], options?: RunOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** The first line of a command that fails when it has no answer. */
  async lookUp(args: string[]): Promise<string | undefined> {
    const { ok, output } = await this.attempt(args);
    return ok ? output.toString().split('\n')[0] : undefined;
  }

  /** Fills this repository from another, and returns the name of the default branch. */
  async copyFrom(source: string): Promise<string> {
    await mkdir(this.path, { recursive: true });
    await this.run(['clone', '--quiet', '--bare', '--no-local', '--template=', '--', resolve(source), '.']);
    await mkdir(join(this.path, 'hooks'));
    await writeFile(join(this.path, 'hooks', 'pre-receive'), PRE_RECEIVE_HOOK, { mode: 0o755 });
    const head = await this.resolve('HEAD');
    if (!head) throw new Error('it has no commit');
    const current = await this.lookUp(['symbolic-ref', 'HEAD']);
    if (current) return current.slice('refs/heads/'.length);
    await this.setRef('refs/heads/main', head);
    await this.setDefaultBranch('main');
    return 'main';
  }

  async refs(): Promise<Map<string, string>> {
    const listing = await this.run(['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags']);
    const lines = listing.split('\n').filter(Boolean);
    return new Map(lines.map((line) => line.split(' ') as [string, string]));
  }

  resolve(revision: string): Promise<string | undefined> {
    return this.lookUp(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  }

  /** The full SHA for each of these abbreviations that names one commit. */
  async expand(prefixes: string[]): Promise<Map<string, string>> {
    if (prefixes.length === 0) return new Map();
    const input = prefixes.map((prefix) => `${prefix}^{commit}\n`).join('');
    const answers = (await this.run(['cat-file', '--batch-check=%(objectname)'], { input })).split('\n');
    const pairs = prefixes.map((prefix, index) => [prefix, answers[index] ?? ''] as const);
    // A branch may be named like a SHA.
    return new Map(pairs.filter(([prefix, sha]) => /^[\da-f]+$/.test(sha) && sha.startsWith(prefix)));
  }

  mergeBase(a: string, b: string): Promise<string | undefined> {
    return this.lookUp(['merge-base', a, b]);
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.attempt(['merge-base', '--is-ancestor', commit, tip])).ok;
  }

  /** The tree that merging two commits gives, or nothing when they conflict. */
  mergedTree(base: string, head: string): Promise<string | undefined> {
    return this.lookUp(['merge-tree', '--write-tree', base, head]);
  }

  /** The tree of a commit with one file added or replaced. */
  async treeWithFile(commit: string, path: string, content: Buffer, mode: string): Promise<string> {
    const env = { GIT_INDEX_FILE: join(this.path, 'scratch-index') };
    const blob = await this.run(['hash-object', '-w', '--stdin'], { input: content });
    await this.run(['read-tree', commit], { env });
    await this.run(['update-index', '--add', '--cacheinfo', mode, blob, path], { env });
    return this.run(['write-tree'], { env });
  }

  commit(
    tree: string,
    parents: string[],
    message: string,
    login: string,
    email = `${login}@users.noreply.localhost`,
  ): Promise<string> {
    const env = {
      GIT_AUTHOR_NAME: login,
      GIT_AUTHOR_EMAIL: email,
      GIT_COMMITTER_NAME: 'Local GitHub',
      GIT_COMMITTER_EMAIL: 'noreply@localhost',
    };
    return this.run(['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], { input: message, env });
  }

  /** `NO_COMMIT` deletes the ref. */
  async setRef(ref: string, sha: string): Promise<void> {
    await this.run(['update-ref', '--', ref, sha]);
  }

  async setDefaultBranch(branch: string): Promise<void> {
    await this.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  }

  /** Makes the pre-receive hook reject every push with this reason. Returns a function that ends that. */
  async refusePushes(reason: string): Promise<() => Promise<void>> {
    const file = join(this.path, 'hooks', 'pre-receive.reason');
    await writeFile(file, `${reason}\n`);
    return () => rm(file, { force: true });
  }
}
