import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../../config/load-config.ts';
import { Secrets } from '../../config/secrets.ts';

const dir = mkdtempSync(join(tmpdir(), 'control-integrations-'));
afterAll(() => rmSync(dir, { recursive: true }));

function load(text) {
  writeFileSync(join(dir, 'control.yaml'), text.startsWith('repos') ? text : `repos: [acme/shop]\n${text}`);
  return loadConfig(join(dir, 'control.yaml'));
}

const source = (more) => `sources: { a: { repo: acme/shop, secret_env: S, ${more} } }`;
const slack = (more) => `notify: { a: { url_env: U, format: slack, ${more} } }`;
const key = (letter) => Buffer.alloc(32, letter).toString('base64');

test.each([
  [source('labels: [Agent]'), '"Agent" starts a run'],
  [source("labels: ['agent:pi']"), '"agent:pi" starts a run'],
  [source('start: true, agent: nobody'), 'expected one of codex, pi'],
  [source('agent: pi'), 'without start: true'],
  [source('secret_file: s'), 'give one of secret_env and secret_file'],
  ['sources: { a: { repo: acme/other, secret_env: S } }', 'acme/other is not among repos'],
  ['notify: { a: { url_env: U } }', 'to sign the events'],
  ['notify: { a: { format: slack } }', 'give one of url, url_env and url_file'],
  ['notify: { a: { format: slack, url: "https://me:pw@example.com" } }', 'must not hold a user name'],
  [slack('secret_env: S'), 'Slack takes no secret'],
  [slack('events: [finished]'), 'needs-you'],
  [slack('repos: [acme/other]'), 'acme/other is not among repos'],
])('%s is refused', async (text, why) => {
  await expect(load(text)).rejects.toThrow(why);
});

test("the manual's example is valid, and all its URLs and secrets are known to be secret", async () => {
  const config = await load(/```yaml\n(.*?)```/s.exec(readFileSync('docs/recipes/integrations.md', 'utf8'))[1]);
  writeFileSync(join(dir, 'nightly.secret'), `whsec_${key('n')}\n`);
  const env = { AUDIT_SECRET: `whsec_${key('a')}`, ALERTS_SECRET: key('b'), SLACK_URL: 'https://chat.example.com/T1/' };
  const secrets = new Secrets(config, env);
  expect(secrets.receivers().chat.url).toBe(env.SLACK_URL);
  expect(secrets.sourceSecrets()).toEqual({ alerts: key('b'), nightly: `whsec_${key('n')}` });
  expect(secrets.files()).toEqual([join(dir, 'nightly.secret')]);
  expect(secrets.all().sort()).toEqual([key('a'), key('b'), key('n'), env.SLACK_URL, config.notify.audit.url].sort());
});

test('a missing or malformed secret is named, and not shown', async () => {
  const config = await load(`${slack('')}\n${source('')}`);
  expect(() => new Secrets(config, {}).receivers()).toThrow('notify.a has no URL: set U in the environment.');
  const secrets = new Secrets(config, { U: 'hooks/hunter2', S: 'hunter2' });
  expect(() => secrets.receivers()).toThrow(/^notify.a: the URL in U: expected an http or https URL.$/);
  expect(() => secrets.sourceSecrets()).toThrow(/^sources.a: S must hold 24 bytes or more in base64(?!.*hunter2)/);
});
