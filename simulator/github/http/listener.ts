import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createOwnerLookup, isUserOrRoot } from '../../../adapters/temporal/relay/socket-owner.mjs';
import { LOOPBACK_NAMES } from '../../../operator/api/access.ts';
import { HttpError } from '../model/errors.ts';
import type { GitHub } from '../model/state.ts';
import type { LoggedRequest, Observer } from '../observations.ts';
import { PERSON_HEADER } from '../person.ts';
import { apiEndpoint, createRouter } from './api-endpoint.ts';
import { showAttachment } from './attachments.ts';
import { GIT_ROUTES, gitEndpoint } from './git-endpoint.ts';
import { showLog } from './job-logs.ts';
import { LFS_ROUTES, lfsEndpoint } from './lfs-endpoint.ts';
import { type Pipeline, runEndpoint } from './pipeline.ts';
import { forGit, forLfs, replyToError, send } from './replies.ts';
import type { Endpoint, Incoming, Reply, Route } from './route.ts';

interface Parts extends Pipeline {
  routes: Route[];
  requests: LoggedRequest[];
  observe: Observer | undefined;
}

/** Tells git, the API and pages apart, and logs every request before its answer leaves. */
export function createListener(parts: Parts): Listener {
  const { gh, requests, observe } = parts;
  const match = createRouter(parts.routes);
  return async (request, response) => {
    const { method = 'GET', headers } = request;
    const url = URL.parse(gh.web + request.url);
    const bytes = await buffer(request).catch(() => undefined);
    if (!url || !bytes) return void response.destroy();
    const incoming = { method, url, headers, bytes };
    const path = url.pathname + url.search;
    const person = PERSON_HEADER in headers;
    const entry: LoggedRequest = { route: 'unknown', method, path, person, status: 0, counted: false, at: Date.now() };

    let endpoint: Endpoint | undefined;
    let reply: Reply;
    try {
      endpoint = apiEndpoint(gh, match, incoming) ?? gitEndpoint(gh, incoming) ?? lfsEndpoint(gh, incoming);
      const answer = endpoint
        ? await runEndpoint(parts, endpoint, incoming, entry)
        : (showLog(gh, incoming) ?? showAttachment(gh, incoming) ?? (await showPage(gh, incoming)));
      if (!answer) throw new HttpError(404, `Not Found: the local GitHub does not serve ${method} ${url.pathname}`);
      if (!endpoint) entry.route = 'page';
      reply = answer;
    } catch (error) {
      reply = replyToError(error);
    }
    entry.status = reply.status ?? 200;
    requests.push(entry);

    if (LFS_ROUTES.includes(entry.route)) return send(response, forLfs(reply), entry.fault);
    const isGit = GIT_ROUTES.includes(entry.route);
    // A browser asking for an icon is not an API caller, but anyone with a token is.
    if (!isGit && entry.route !== 'page' && (endpoint || headers.authorization)) {
      observe?.({
        ...{ kind: 'exchange', route: entry.route, method, path, params: endpoint?.params ?? {} },
        ...{ query: Object.fromEntries(url.searchParams), body: endpoint?.body, status: entry.status },
        response: reply.json === undefined ? undefined : JSON.parse(JSON.stringify(reply.json)),
        injected: entry.fault === 'status' || entry.status === 0,
      });
    }
    send(response, isGit && entry.status !== 0 ? forGit(reply) : reply, entry.fault);
  };
}

/** Most runs open no page, so they are spared loading the Markdown libraries. */
async function showPage(gh: GitHub, incoming: Incoming): Promise<Reply | undefined> {
  const appPage = (await import('../pages/app-registration.ts')).showAppPage(gh, incoming);
  if (appPage || incoming.method !== 'GET') return appPage;
  return (await import('../pages/site.ts')).showPage(gh, incoming);
}

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const REFUSAL = 'This local GitHub answers only the user who started it, and no page of another site.\n';

/** The user's own browser runs as the user, so the Host and Origin headers are checked too, against DNS rebinding. */
export function forOwnUser(listener: Listener): Listener {
  const ownerOf = createOwnerLookup();
  return async (request, response) => {
    const { host = '', origin = `http://${host}` } = request.headers;
    const isOwnSite = LOOPBACK_NAMES.includes(host.replace(/:\d+$/, '')) && origin === `http://${host}`;
    if (isOwnSite && isUserOrRoot(await ownerOf(request.socket), process.getuid?.()))
      return listener(request, response);
    response.writeHead(403, { 'content-type': 'text/plain', connection: 'close' }).end(REFUSAL);
  };
}
