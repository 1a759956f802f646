import type { IncomingMessage, ServerResponse } from 'node:http';
import { createOwnerLookup, isUserOrRoot } from '../../../adapters/temporal/relay/socket-owner.mjs';
import { LOOPBACK_NAMES } from '../../../operator/api/access.ts';

type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const REFUSAL = 'This local GitHub answers only the user who started it, and no page of another site.\n';

/** The user's own browser passes as the user, so a page whose name has been pointed here is told by that name. */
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
