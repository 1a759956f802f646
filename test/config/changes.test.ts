import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  changesBetween,
  configAfterReload,
  digestsAfterReload,
  digestsOf,
  RELOADED_KEYS,
} from '../../config/changes.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { parseConfig } from '../../config/load-config.ts';

const configOf = (settings = {}) => controlSchema.parse({ repos: ['acme/shop'], ...settings });
const changes = (before, after) => changesBetween(digestsOf(before), digestsOf(after));
const NONE = { reloaded: [], needRestart: [] };

const EDITED = configOf({
  repos: ['acme/shop', 'acme/site'],
  agents: { codex: { kind: 'codex', model: 'other' } },
  budget: { tokens_per_day: 5 },
  prices: { 'gpt-4.1': { input: 1, output: 2 } },
  github: { trusted_bots: ['helper'], api_url: 'https://github.example.com/api/v3' },
  host: { capacity: 2, min_free_mb: 5 },
  sandbox: { allow_hosts: ['a.example.com'], effect_hosts: ['b.example.com'], driver: 'none' },
  data_dir: 'elsewhere',
});
const NEED_RESTART = ['data_dir', 'github.api_url', 'host.min_free_mb', 'sandbox.driver'];

test('comments, the order of keys, another spelling and a default that is written out are no change', () => {
  const read = (text) => parseConfig('control.yaml', text).value;
  const before = read('repos: [acme/shop]\nsandbox: { env: { A: a, B: b } }\ndiscovery: { every: 2m }');
  const after = read(
    '# Ours\ndiscovery: { every: 120s }\nsandbox: { env: { B: b, A: a } }\nbudget: { repairs: 3 }\nRepos: [acme/shop]',
  );
  expect(changes(before, after)).toEqual(NONE);
});

test('each key that is added, changed or removed is named, as one that reloads or one that needs a restart', () => {
  expect(changes(configOf(), EDITED)).toEqual({
    reloaded: [
      ...['agents.codex', 'agents.pi', 'budget.tokens_per_day', 'github.trusted_bots', 'host.capacity'],
      ...['prices.gpt-4.1', 'repos', 'sandbox.allow_hosts', 'sandbox.effect_hosts'],
    ],
    needRestart: NEED_RESTART,
  });
});

test('after a reload, just the keys that need a restart differ from the file, and they have their old values', () => {
  const before = configOf();
  const after = configAfterReload(before, EDITED);
  expect(changes(after, EDITED)).toEqual({ reloaded: [], needRestart: NEED_RESTART });
  expect(changes(before, after).needRestart).toEqual([]);
  expect(digestsAfterReload(digestsOf(before), digestsOf(EDITED))).toEqual(digestsOf(after));
  expect(before).toEqual(configOf());
});

test('new keys that contradict the kept ones are refused', () => {
  const before = configOf({ sources: { alerts: { repo: 'acme/shop', secret_env: 'ALERTS' } } });
  expect(() => configAfterReload(before, configOf({ repos: ['acme/site'] }))).toThrow(
    /need a restart.*\nsources\.alerts\.repo: acme\/shop is not among repos$/,
  );
});

test('a new secret in the same file is a change, and the digests do not hold it', () => {
  const dir = mkdtempSync(join(tmpdir(), 'control-changes-'));
  const file = join(dir, 'key');
  const endpoints = { openai: { url: 'https://example.com/v1', api: 'openai-responses', key_file: file } };
  const config = configOf({ endpoints, github: { token_file: file }, sandbox: { env: { PASSWORD: 'planted-3' } } });
  const [before, after] = ['planted-1', 'planted-2'].map((key) => {
    writeFileSync(file, key);
    return digestsOf(config);
  });
  rmSync(dir, { recursive: true });
  expect(changesBetween(before, after)).toEqual({ reloaded: ['endpoints.openai'], needRestart: ['github.token_file'] });
  expect(JSON.stringify(after)).not.toContain('planted');
});

test('the manual lists the keys that reload', () => {
  const [, listed] = /^- \*\*A reload applies\*\*(.*?)^- /ms.exec(
    readFileSync('docs/reference/configuration.md', 'utf8'),
  );
  expect([...listed.matchAll(/`(.+?)`/g)].map(([, key]) => key).sort()).toEqual(RELOADED_KEYS.toSorted());
});
