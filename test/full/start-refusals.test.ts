import { once } from 'node:events';
import { createServer } from 'node:net';
import { stringify } from 'yaml';
import { isPortFree, LOOPBACK } from '../../adapters/temporal/free-port.ts';
import { useShell } from '../cli/launch.ts';
import { startTripwire } from '../demo/tripwire.ts';
import { freePort } from '../support/ports.ts';

const shell = useShell();
const SECRETS = { GITHUB_TOKEN: 'made-up-token', MODEL_KEY: 'made-up-key' };

/** Writes a control.yaml in which every address is on loopback, and returns its ports. */
async function configure() {
  const [unused, webhooks, api, port, ui] = await Promise.all(Array.from({ length: 5 }, freePort));
  const url = `http://${LOOPBACK}:${unused}`;
  const config = {
    repos: ['acme/shop'],
    github: { api_url: url },
    endpoints: { openai: { url, api: 'openai-responses', key_env: 'MODEL_KEY' } },
    listen: { webhooks: `${LOOPBACK}:${webhooks}`, api: `${LOOPBACK}:${api}` },
    temporal: { port, ui_port: ui },
  };
  shell.write('control.yaml', stringify(config));
  return { 'listen.webhooks': webhooks, 'listen.api': api, 'temporal.port': port, 'temporal.ui_port': ui };
}

async function expectRefusal(env, ...messages) {
  const { code, stdout, stderr } = await shell.run(['start'], { env });
  for (const message of messages) expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
}

test('a missing control.yaml is named, with the smallest one that works', async () => {
  await expectRefusal(SECRETS, 'Cannot read control.yaml', 'repos: [OWNER/NAME]');
});

test('each mistake in control.yaml is named by file, line and key', async () => {
  shell.write('control.yaml', 'repos: [acme/shop]\nlimits:\n  sessions: many\nbugdet: {}\n');
  await expectRefusal(SECRETS, 'control.yaml:3: limits.sessions: ', 'control.yaml:4: bugdet: unknown key');
});

test.each(Object.keys(SECRETS))('a missing %s is named', async (name) => {
  await configure();
  await expectRefusal({ ...SECRETS, [name]: undefined }, `set ${name}`);
});

test('where bubblewrap cannot run, it refuses and says how to fix that', async () => {
  await configure();
  const env = { ...SECRETS, PATH: shell.pathWithoutBubblewrap };
  await expectRefusal(env, 'The sandbox could not start', 'unprivileged user namespaces');
});

test.each(['listen.webhooks', 'listen.api', 'temporal.port', 'temporal.ui_port'])(
  'a port in use at %s is refused, never attached to, and nothing stays running',
  async (key) => {
    const ports = await configure();
    let visits = 0;
    const stranger = createServer((socket) => {
      visits += 1;
      socket.destroy();
    });
    await once(stranger.listen(ports[key], LOOPBACK), 'listening');
    // The listeners bind only once Temporal has answered, which a proxy must not prevent.
    const proxy = await startTripwire();
    try {
      await expectRefusal({ ...SECRETS, ...proxy.env }, `Port ${ports[key]} is in use by another program`, key);
    } finally {
      proxy.close();
      await once(stranger.close(), 'close');
    }
    expect(visits).toBe(0);
    expect(proxy.visits).toEqual([]);
    for (const port of Object.values(ports)) expect(await isPortFree(port)).toBe(true);
  },
);
