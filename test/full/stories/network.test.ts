import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { omit } from 'es-toolkit';
import { companyCertificate, PROXY_PASSWORD, startProxy, startTlsFront } from '../../support/company.ts';
import { startRegistry } from '../../support/npm-registry.ts';
import { createReceiver } from '../../world/integrations.ts';
import { done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const REGISTRY_TOKEN = 'planted-registry-token';
const NAMES = ['github.test', 'model.test', 'npm.test', 'chat.test'];
const opened = [];
const closing = (thing) => opened[opened.push(thing) - 1];
let proxy: Awaited<ReturnType<typeof startProxy>>;
let receiver: Awaited<ReturnType<typeof createReceiver>>;

/** The local GitHub as an Enterprise Server, whose clone URLs have its outside name. */
async function enterpriseUrl(inner, tls) {
  const server = createServer((incoming, response) => {
    const { method, headers } = incoming;
    const sent = request(inner + incoming.url, { method, headers }, async (reply) => {
      const body = (await buffer(reply)).toString('latin1').replaceAll(`"clone_url":"${inner}`, `"clone_url":"${url}`);
      response.writeHead(reply.statusCode, omit(reply.headers, ['content-length'])).end(body, 'latin1');
    });
    incoming.pipe(sent.on('error', () => response.destroy()));
  });
  await once(closing(server).listen(0, '127.0.0.1'), 'listening');
  const url = `https://github.test:${closing(await startTlsFront(tls, server.address().port)).port}`;
  return url;
}

// Every service has a private authority's certificate, and a name that only the proxy resolves.
const world = useWorld(async ({ dir, github, model }) => {
  const tls = await companyCertificate(...NAMES);
  await writeFile(join(dir, 'company.pem'), tls.authority);
  await writeFile(join(dir, 'npm-token'), `${REGISTRY_TOKEN}\n`);
  [proxy, receiver] = [closing(await startProxy()), closing(await createReceiver())];
  await receiver.listen();
  const registry = closing(await startRegistry({ tls, token: REGISTRY_TOKEN, hostname: 'npm.test' }));
  // As corepack downloads.
  const download = `node -e "fetch('${registry.url}/add-numbers').then((reply) => assert(reply.ok))"`;
  const policy = { install: ['npm ci'], setup: [download], verify: ['npm test', 'sh check.sh'] };
  async function outside(name, url) {
    const { port, pathname } = new URL(url);
    return `https://${name}:${closing(await startTlsFront(tls, port)).port}${pathname}`;
  }
  return {
    env: { ...proxy.env, CHAT_SECRET: receiver.secret },
    repos: { [SHOP]: shop(JSON.stringify(policy), registry.files) },
    config: {
      ca_file: 'company.pem',
      github: { api_url: await enterpriseUrl(github.url, tls) },
      endpoints: { openai: { url: await outside('model.test', model.url) } },
      notify: { chat: { url: await outside('chat.test', receiver.url), secret_env: 'CHAT_SECRET' } },
      registries: { company: { url: registry.url, token_file: 'npm-token', repos: [SHOP] } },
      sandbox: { read_paths: [dir] },
    },
  };
});
afterAll(() => Promise.all(opened.map((each) => each.close())));

test('behind a proxy and a private authority, an Issue that needs a private package gets its pull request', async () => {
  const look = `env; cat ${world.dir}/npm-token; npm view add-numbers dist.tarball`;
  const issue = await world.label('Fix the total', { agent: turns([run(look), run(FIX), done()]) });
  await issue.reaches('in-review');

  expect(issue.changedFiles()).toEqual(['total.sh']);
  const { outputs, raw } = issue.calls.at(-1);
  expect(outputs[0]).toMatch(/https:\/\/npm\.test:\d+\/add-numbers/);
  for (const secret of [REGISTRY_TOKEN, encodeURIComponent(PROXY_PASSWORD)]) expect(raw).not.toContain(secret);
  await world.eventually(() => expect(receiver.about(issue)).not.toEqual([]));
  expect(proxy.hosts).toEqual(new Set(NAMES));
});
