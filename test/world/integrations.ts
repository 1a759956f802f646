import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { freePort } from '../support/ports.ts';

export const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

/** A receiver on a port of its own, which is dead until `listen`. `answer(post, response)` may replace its 200. */
export async function createReceiver(answer = (_post, response) => response.end()) {
  const port = await freePort();
  const secret = newSecret();
  const posts = [];
  const server = createServer(async (request, response) => {
    const post = { path: request.url, headers: request.headers, body: await text(request), at: Date.now() };
    try {
      post.event = new Webhook(secret).verify(post.body, post.headers);
    } catch (error) {
      post.unverified = error.message;
    }
    posts.push(post);
    answer(post, response);
  });
  return {
    url: `http://127.0.0.1:${port}/hook/${randomUUID()}/`,
    secret,
    posts,
    /** The events about an Issue whose signatures were valid. */
    about: ({ name }) => posts.map(({ event }) => event).filter((event) => event?.data.issue === name),
    listen: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    close: () => server.close().closeAllConnections(),
  };
}

/** Posts as a source does. A string is sent as it is, and `secret: null` leaves the signature out. */
export function sender(world, name, ownSecret) {
  return async (event, { id = randomUUID(), secret = ownSecret, at = new Date() } = {}) => {
    const body = typeof event === 'string' ? event : JSON.stringify(event, null, 1);
    const signature = secret && {
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(at / 1000)),
      'webhook-signature': new Webhook(secret).sign(id, at, body),
    };
    const reply = await fetch(`http://${world.config.listen.webhooks}/webhooks/sources/${name}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...signature },
      body,
    });
    const answer = await reply.json();
    const number = Number(answer.issue?.split('#')[1]);
    return { status: reply.status, retryAfter: reply.headers.get('retry-after'), number, ...answer };
  };
}
