import { gunzipSync } from 'node:zlib';
import { type BareRepository, NO_COMMIT } from '../git/bare-repository.ts';
import { listCommits } from '../git/history.ts';
import { handleRefChanges } from '../model/refs.ts';
import { rulesFor } from '../model/rules.ts';
import { areAllVerified } from '../model/signatures.ts';
import { findRepository, type GitHub } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import { authenticateGit, authorizeGit, type Caller } from './caller.ts';
import type { Endpoint, Incoming } from './route.ts';

export const GIT_ROUTES = ['git advertise', 'git fetch', 'git push'];

const REQUEST =
  /^(?:GET \/([^/]+)\/([^/]+?)(?:\.git)?\/info\/refs\?service=|POST \/([^/]+)\/([^/]+?)(?:\.git)?\/)git-(upload-pack|receive-pack)$/;

/** Git's smart HTTP protocol, answered by git's own `upload-pack` and `receive-pack`. */
export function gitEndpoint(gh: GitHub, { method, url, headers, bytes }: Incoming): Endpoint | undefined {
  const match = REQUEST.exec(`${method} ${url.pathname}${url.search}`);
  if (!match) return undefined;
  const [owner = '', name = '', service = ''] = match.slice(1).filter(Boolean);
  const target = findRepository(gh, `${owner}/${name}`);
  const pushing = service === 'receive-pack';
  const access = { target, writing: pushing };
  const advertising = method === 'GET';
  // Before a large upload git sends an empty one, to try its credentials.
  const probing = bytes.length === 4;
  const route = advertising || probing ? 'git advertise' : pushing ? 'git push' : 'git fetch';
  return {
    route,
    params: { owner, repo: name },
    repo: target,
    exclusive: route === 'git push',
    authenticate: () => authenticateGit(gh, headers.authorization, access),
    async handle(caller) {
      const repo = authorizeGit(gh, caller, access);
      const protocol = String(headers['git-protocol'] ?? '');
      const input = headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes;
      const args = [service, '--stateless-rpc', ...(advertising ? ['--advertise-refs'] : []), '.'];
      // A refusal is part of the output, for the client to show.
      const refusal =
        route === 'git push' &&
        ((await refuseWorkflowChange(repo, caller, input)) ?? (await refuseUnsigned(gh, repo, input)));
      const output = refusal || (await repo.git.attempt(args, { input, env: { GIT_PROTOCOL: protocol } })).output;
      if (route === 'git push') await handleRefChanges(gh, repo, caller.account, 'push');
      const named = advertising && (pushing || !protocol.includes('version=2'));
      const preamble = named ? `${packet(`# service=git-${service}\n`)}0000` : '';
      return {
        raw: Buffer.concat([Buffer.from(preamble), output]),
        headers: { 'content-type': `application/x-git-${service}-${advertising ? 'advertisement' : 'result'}` },
      };
    },
  };
}

const FLUSH = '0000';

function packet(line: string): string {
  return (Buffer.byteLength(line) + 4).toString(16).padStart(4, '0') + line;
}

/** A push is a list of `OLD NEW REF` packets, then a pack. */
function parsePush(request: Buffer): { updates: string[][]; pack: Buffer } {
  const updates: string[][] = [];
  let offset = 0;
  for (;;) {
    const length = Number.parseInt(request.toString('ascii', offset, offset + 4), 16);
    if (!length) return { updates, pack: request.subarray(offset + 4) };
    const line = request.toString('utf8', offset + 4, offset + length);
    if (!line.startsWith('shallow ')) updates.push(line.split(/[ \0\n]/, 3));
    offset += length;
  }
}

/** Each is a file's mode, blob and path. */
async function workflowsIn(git: BareRepository, commit: string): Promise<string[]> {
  return (await git.run(['ls-tree', '-z', commit, '.github/workflows/'])).split('\0').filter(Boolean);
}

/**
 * Without the Workflows permission, an App may push a workflow file only as some branch has it now. So a new branch
 * that is merely behind is refused. Returns the answer to such a push.
 */
async function refuseWorkflowChange(
  { git, refs }: Repository,
  { token }: Caller,
  request: Buffer,
): Promise<Buffer | undefined> {
  if (!token || token.permissions.workflows === 'write') return undefined;
  const { updates, pack } = parsePush(request);
  if (pack.length > 0) await git.attempt(['unpack-objects', '-q'], { input: pack });
  const tips = updates.flatMap(([, sha]) => (sha && sha !== NO_COMMIT ? sha : []));
  let unknown = (await Promise.all(tips.map((sha) => workflowsIn(git, sha)))).flat();
  for (const [ref, sha] of refs) {
    const known = unknown.length > 0 && ref.startsWith('refs/heads/') ? await workflowsIn(git, sha) : [];
    unknown = unknown.filter((file) => !known.includes(file));
  }
  const path = unknown[0]?.split('\t')[1];
  if (!path) return undefined;
  const reason = `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`;
  return refusalOf(updates, reason);
}

/** A rule that asks for signatures on a branch holds for pushes to it too. */
async function refuseUnsigned(gh: GitHub, repo: Repository, request: Buffer): Promise<Buffer | undefined> {
  const { updates, pack } = parsePush(request);
  for (const [, sha = '', ref = ''] of updates) {
    if (sha === NO_COMMIT || !rulesFor(repo, ref.replace('refs/heads/', '')).some(({ signatures }) => signatures))
      continue;
    if (pack.length > 0) await repo.git.attempt(['unpack-objects', '-q'], { input: pack });
    if (!(await areAllVerified(gh, repo, await listCommits(repo.git, sha, '--not', '--branches'))))
      return refusalOf(
        updates,
        'push declined due to repository rule violations: Commits must have verified signatures.',
      );
  }
  return undefined;
}

function refusalOf(updates: string[][], reason: string): Buffer {
  const report = ['unpack ok\n', ...updates.map(([, , ref]) => `ng ${ref} ${reason}\n`)].map(packet).join('');
  return Buffer.from(packet(`\u0001${report}${FLUSH}`) + FLUSH);
}
