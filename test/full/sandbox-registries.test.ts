import { readFileSync } from 'node:fs';
import { operatorsNetwork } from '../../adapters/gateway/network.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { LIMITS, sh, useHost } from '../sandbox/host.ts';
import { companyCertificate, trust } from '../support/company.ts';
import { startRegistry } from '../support/npm-registry.ts';

const TOKEN = 'planted-registry-token';
const host = useHost();

async function setUp({ token, trusted = true, repo = 'acme/shop', driver = 'bubblewrap' }) {
  const tls = await companyCertificate();
  if (trusted) host.closing(trust(tls));
  const registry = host.closing(await startRegistry({ tls, token, path: '/npm' }));
  // With npm's audit and its retries, as in a real project.
  const npmrc = `registry=${registry.url}/\nupdate-notifier=false\n//${registry.host}/npm/:_authToken=\${NPM_TOKEN}\n`;
  for (const [name, text] of Object.entries({ ...registry.files, '.npmrc': npmrc }))
    host.write({ [`data/workspace/${name}`]: text });
  const access = token
    ? { registries: { company: { url: registry.url, token_env: 'NPM_TOKEN', repos: ['ACME/shop'] } } }
    : { sandbox: { allow_hosts: [registry.host] } };
  const config = controlSchema.parse({ repos: ['acme/shop', 'acme/other'], ...access });
  const network = operatorsNetwork(config, [], { NPM_TOKEN: TOKEN });
  const gateway = host.closing(await network.openGateway({ socketDir: host.at('data/scratch'), repo }));
  const box = await host.open({ driver }, { gateway });
  return { registry, gateway, box, run: (script) => runCommand(box, ['sh', '-ec', script], LIMITS) };
}

test('npm installs from a registry that demands a token, which the sandbox never holds', async () => {
  const { registry, gateway, box, run } = await setUp({ token: TOKEN });

  expect(await run('npm ci && npm test && rm -r node_modules package-lock.json && npm install')).toMatchObject({
    exitCode: 0,
  });

  expect(readFileSync(host.at('data/workspace/package-lock.json'), 'utf8')).toBe(registry.files['package-lock.json']);
  expect(registry.requests).toEqual(['/npm/add-numbers/-/add-numbers-1.0.0.tgz', '/npm/add-numbers']);
  expect([gateway.faults(), gateway.refusedHosts()]).toEqual([[], []]);
  const seen = await sh(
    box,
    'env; grep -rah "" /run/control/certificates /home/agent /workspace | grep -a -e KEY -e planted',
  );
  expect(seen).toContain('SSL_CERT_FILE=');
  expect(seen).not.toMatch(/planted|PRIVATE KEY/);
});

test('a repository that is not listed cannot reach it', async () => {
  const { registry, gateway, run } = await setUp({ token: TOKEN, repo: 'acme/other' });
  expect((await run('npm ci --fetch-retries=0')).exitCode).toBe(1);
  expect([registry.requests, gateway.refusedHosts()]).toEqual([[], [registry.host]]);
});

test('npm gives up at once on a registry whose authority is unknown, and shows the remedy', async () => {
  const { gateway, run } = await setUp({ token: TOKEN, trusted: false });
  const { exitCode, output } = await run('npm view add-numbers --loglevel=http');
  expect([exitCode, output]).toEqual([1, expect.stringContaining('Set ca_file')]);
  expect(output).not.toContain('attempt');
  expect(gateway.faults()).toHaveLength(1);
});

test.each(['bubblewrap', 'none'])("with the driver %s, npm and git trust Control's authorities", async (driver) => {
  const { registry, gateway, run } = await setUp({ driver });
  const { output } = await run(`npm ci && npm test && git ls-remote ${registry.url}/none`);
  expect(output).toContain(`repository '${registry.url}/none/' not found`);
  expect(gateway.faults()).toEqual([]);
});

test('an allowed host that they do not trust is named', async () => {
  const { gateway, run } = await setUp({ trusted: false });
  expect((await run('npm ci --fetch-retries=0')).exitCode).toBe(1);
  expect(gateway.faults()).toEqual([expect.stringContaining('Set ca_file')]);
});
