// Runs in the sandbox, for the agent: GATEWAY_URL COMMAND [TEXT...]. Control answers through the gateway.

import { request } from 'node:http';
import { text } from 'node:stream/consumers';

const [gateway, command = '', ...words] = process.argv.slice(2);

request(`${gateway}/control/${encodeURIComponent(command)}`, { method: 'POST' }, async (reply) => {
  console.log(await text(reply));
  process.exitCode = reply.statusCode === 200 ? 0 : 1;
}).end(words.join(' '));
