import { gunzipSync } from 'node:zlib';
import { handleRefChanges } from '../model/refs.ts';
import { findRepository, type GitHub } from '../model/state.ts';
import { authenticateGit, authorizeGit } from './caller.ts';
import type { Endpoint, Incoming } from './route.ts';
import { packet, refuseWorkflowChange } from './workflow-permission.ts';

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
      const refusal = route === 'git push' && (await refuseWorkflowChange(repo, caller, input));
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
