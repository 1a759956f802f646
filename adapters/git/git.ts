import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pickBy } from 'es-toolkit';
import { execa } from 'execa';
import { exemptHosts, namedProxy } from '../../config/proxy.ts';
import { clipStart } from '../../core/wording/text.ts';
import { overriding } from '../workspaces/inside/git.mjs';

const TIMEOUT_MS = 30 * 60_000;
const MAX_OUTPUT_BYTES = 100 * 1024 * 1024;

/** What git needs of the operator's environment to reach GitHub. Their own git configuration stays out. */
const PASSED_ON = /^(PATH|TMPDIR|(HTTPS?|ALL)_PROXY|GIT_SSL_CA(INFO|PATH)|GIT_PROXY_SSL_CAINFO|SSL_CERT_(FILE|DIR))$/i;

export const NEUTRAL_GIT = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_TERMINAL_PROMPT: '0',
  LC_ALL: 'C',
};

/** For commits that are never published. */
export const AUTHOR = committing({ name: 'Control', email: 'control@agent-control.invalid' });

export function committing({ name, email }: { name: string; email: string }): Record<string, string> {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

export interface GitOptions {
  signal?: AbortSignal | undefined;
  input?: string | Readable | undefined;
  /** For a command that talks to GitHub. It travels in the environment, which other users cannot list. */
  token?: string;
  /** Sends the token only to URLs below this one, for a command that a server can send elsewhere. */
  tokenScope?: string;
  env?: Record<string, string>;
}

export class GitError extends Error {
  override name = 'GitError';
  readonly exitCode: number | undefined;
  readonly output: string;

  constructor(command: string | undefined, exitCode: number | undefined, output: string) {
    super(`git ${command} failed: ${clipStart(output.trim(), 1000)}`);
    this.exitCode = exitCode;
    this.output = output;
  }
}

export function gitEnvironment({ token, tokenScope, env }: GitOptions = {}): Record<string, string | undefined> {
  const header = tokenScope ? `http.${tokenScope}.extraHeader` : 'http.extraHeader';
  const settings = overriding({
    // A workspace borrows the mirror's objects, so nothing may ever be pruned.
    'gc.auto': '0',
    'maintenance.auto': 'false',
    'core.fsync': 'committed',
    'http.lowSpeedLimit': '1',
    'http.lowSpeedTime': '120',
    ...(token && { [header]: `Authorization: ${basicAuthorization(token)}` }),
  });
  const inherited = pickBy(process.env, (_, name) => PASSED_ON.test(`${name}`));
  return { ...inherited, ...proxyVariables(), ...NEUTRAL_GIT, ...AUTHOR, ...env, ...settings };
}

/** How GitHub takes a token over git's HTTP protocol. */
export function basicAuthorization(token: string): string {
  return `Basic ${btoa(`x-access-token:${token}`)}`;
}

/** As the rest of Control reads them. git ignores HTTP_PROXY in capitals, and would send even loopback to a proxy. */
function proxyVariables(): Record<string, string | undefined> {
  const [http, https] = [namedProxy('http'), namedProxy('https')].map(
    // Without a port curl would take 1080.
    (url) => url && (url.port ? url.href : url.href.replace(/\/$/, url.protocol === 'https:' ? ':443' : ':80')),
  );
  return { ...(http && { http_proxy: http }), ...(https && { https_proxy: https }), no_proxy: exemptHosts().join(',') };
}

/** Runs git on the host. `folder` must be one that no agent can write. */
export async function git(folder: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await execa('git', args, {
    cwd: folder,
    env: gitEnvironment(options),
    extendEnv: false,
    input: options.input ?? '',
    timeout: TIMEOUT_MS,
    reject: false,
    // Its HTTP helper would outlive it, and hold the pipes open for as long as the server hangs.
    killDescendants: options.token !== undefined,
    ...(options.signal && { cancelSignal: options.signal }),
  });
  options.signal?.throwIfAborted();
  if (!result.failed) return result.stdout;
  const output = [result.stdout, result.stderr].filter(Boolean).join('\n');
  throw new GitError(args[0], result.exitCode, output || (result.shortMessage ?? ''));
}

/** For output that need not be UTF-8. */
export async function gitBytes(folder: string, args: string[], input: string | Buffer = ''): Promise<Buffer> {
  const options = { cwd: folder, env: gitEnvironment(), extendEnv: false, maxBuffer: MAX_OUTPUT_BYTES, input };
  const { stdout } = await execa('git', args, { ...options, encoding: 'buffer', stripFinalNewline: false });
  return Buffer.from(stdout.buffer, stdout.byteOffset, stdout.byteLength);
}

/** For the commands that exit with 1 to say that they found nothing. */
export function unlessNothingFound(output: Promise<string>): Promise<string | undefined> {
  return output.catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === 1) return undefined;
    throw error;
  });
}

/** For the commands that answer with their exit code. */
export async function gitSucceeds(folder: string, args: string[]): Promise<boolean> {
  try {
    await git(folder, args);
    return true;
  } catch (error) {
    if (error instanceof GitError && error.exitCode !== undefined) return false;
    throw error;
  }
}

/** The least that git takes for a bare repository. Every step makes one, and `git init` would be one more process. */
export async function createBare(folder: string, { isLasting = true } = {}): Promise<void> {
  for (const part of ['objects/info', 'refs/control']) await mkdir(join(folder, part), { recursive: true });
  await writeFile(join(folder, 'config'), '[core]\n\tbare = true\n', { flush: isLasting });
  await writeFile(join(folder, 'HEAD'), 'ref: refs/heads/unused\n', { flush: isLasting });
}

/** Nothing packs the refs of such a repository, so each is a file. */
export async function readRef(folder: string, ref: string): Promise<string> {
  return (await readFile(join(folder, ref), 'utf8')).trim();
}

/** A checkout needs something that trying again will not bring. The message says what, and how to mend it. */
export class Unavailable extends Error {
  override name = 'Unavailable';
}
