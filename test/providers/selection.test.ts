import { existsSync } from 'node:fs';
import { appendFile, chmod, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { chooseProvider, listProviders } from '../../adapters/providers/providers.ts';
import { describeProviders, describeResolution } from '../../operator/cli/views/providers.ts';
import { providersList, providersResolve } from '../../operator/operations/providers.ts';
import { provide, WAYS } from './fixtures.ts';
import { configWith, dir } from './rig.ts';

const REVIEW = { capability: 'review', scope: 'acme/shop', agentKind: 'pi' };
const EFFECT = { capability: 'effect', scope: 'staging' };
const resolve = (providers, request, more) => chooseProvider(configWith(providers, more), request);

test('the order is that of the classes, whatever the order in control.yaml', async () => {
  const providers = await Promise.all(['command', 'stdio', 'plugin'].map((way) => provide(dir, 'review', {}, { way })));
  const chosen = [];
  for (const count of [3, 2, 1, 0]) chosen.push((await resolve(providers.slice(0, count), REVIEW)).chosen.name);
  expect(chosen).toEqual(['acme/review-plugin', 'acme/review-stdio', 'acme/review-command', 'control/review-session']);
});

test.each(Object.keys(WAYS))('selecting and listing a provider by %s runs none of its code', async (way) => {
  const trace = join(dir, `ran-${way}`);
  const program = `import { writeFileSync } from 'node:fs'; writeFileSync('${trace}', '');`;
  const provider = await provide(dir, 'effect', {}, { way, program });
  const config = configWith([provider]);
  expect((await chooseProvider(config, EFFECT)).chosen).toEqual({ class: WAYS[way], name: provider.name });
  expect((await listProviders(config)).at(-1)).toMatchObject({ name: provider.name, problem: undefined });
  expect([existsSync(trace), provider.calls]).toEqual([false, []]);
});

const append = (file) => (provider) => appendFile(join(provider.folder, file), '\n');

test.each([
  ['stdio', 'stale: its manifest changed', append('provider.yaml')],
  ['stdio', 'stale: its implementation changed', append('main.mjs')],
  ['stdio', 'stale: its implementation changed', ({ folder }) => chmod(join(folder, 'main.mjs'), 0o755)],
  ['plugin', 'stale: its implementation changed', append('.mcp.json')],
  ['plugin', 'stale: its implementation changed', (provider) => provider.write('lib/new.mjs', '')],
  ['plugin', 'a link that leads out', ({ folder }) => symlink('../elsewhere', join(folder, 'lib'))],
  ['plugin', 'plugin.json', ({ folder }) => rm(join(folder, '.codex-plugin/plugin.json'))],
  ['stdio', 'has no conformance report', ({ grant }) => delete grant.conformance],
  ['stdio', 'conformance report cannot be used', ({ grant }) => rm(grant.conformance)],
  ['stdio', 'reviewed_by: is required', (provider) => provider.review({ reviewed_by: undefined })],
  ['stdio', 'is about acme/other', (provider) => provider.review({ provider: 'acme/other' })],
  [
    'stdio',
    'does not confirm idempotency',
    (provider) => provider.review({ confirmed: { scope: 'x', reporting: 'x' } }),
  ],
  ['stdio', 'which hosts does not grant', ({ grant }) => delete grant.hosts],
  ['stdio', 'allow.effect does not list it', ({ grant }) => delete grant.allow],
  ['stdio', 'its manifest cannot be used', (provider) => provider.write('provider.yaml', 'name: [')],
])('a writer by %s is handed off with "%s", though a later class is ready', async (way, words, spoil) => {
  const providers = [await provide(dir, 'effect', {}, { way }), await provide(dir, 'effect', {})];
  expect((await resolve(providers, EFFECT)).chosen.name).toBe(providers[0].name);
  await spoil(providers[0]);
  expect((await resolve(providers, EFFECT)).handoff).toContain(words);
});

test('a new review brings a changed writer back, without a restart', async () => {
  const provider = await provide(dir, 'effect', {});
  const config = configWith([provider]);
  await append('main.mjs')(provider);
  expect(await chooseProvider(config, EFFECT)).toHaveProperty('handoff');
  await provider.review();
  expect(await chooseProvider(config, EFFECT)).toHaveProperty('chosen');
});

test.each([
  ['which env and env_files do not grant', { manifest: { env: ['TOKEN'] } }],
  ["env_files.TOKEN is a file of Control's", { grant: { env_files: { TOKEN: join(dir, 'data/api-token') } } }],
])('a reviewer is handed off with "%s"', async (words, options) => {
  expect((await resolve([await provide(dir, 'review', {}, options)], REVIEW)).handoff).toContain(words);
});

test("a folder that holds one of Control's keys is not taken as an implementation", async () => {
  const provider = await provide(dir, 'review', {}, { manifest: { files: ['.'] } });
  await provider.write('token.txt', 'made-up-token');
  const { handoff } = await resolve([provider], REVIEW, { github: { token_file: join(provider.folder, 'token.txt') } });
  expect(handoff).toContain("its files include token.txt, which is Control's");
});

describe('the operations', () => {
  async function show(operation, view, input) {
    const provider = await provide(
      dir,
      'effect',
      {},
      { scopes: ['staging', 'live'], grant: { allow: { effect: ['staging'] } } },
    );
    const output = await operation.handle({ config: configWith([provider]) }, operation.input.parse(input));
    return view(operation.output.parse(output)).map(stripVTControlCharacters);
  }

  test('resolve prints the choice, and why each earlier class was passed over', async () => {
    expect(await show(providersResolve, describeResolution, EFFECT)).toEqual([
      'native  passed over  Control has no native provider of effect',
      'plugin  passed over  none is installed for effect',
      'mcp     passed over  none is installed for effect',
      'cli     chosen       acme/effect-command',
    ]);
  });

  test('resolve prints a handoff, takes the default agent, and refuses an unknown one', async () => {
    const lines = (input) => show(providersResolve, describeResolution, input);
    expect((await lines({ ...EFFECT, scope: 'live' })).at(-1)).toMatch(/^needs-you: acme\/effect-command offers/);
    expect(await lines({ capability: 'review' })).toEqual(['native  chosen  control/codex-review']);
    await expect(lines({ capability: 'review', agent: 'bob' })).rejects.toThrow('The operator has set up: codex, pi');
  });

  test('list prints the scopes and the digests', async () => {
    expect((await show(providersList, describeProviders, {})).slice(-4)).toEqual([
      'acme/effect-command (cli)',
      expect.stringMatching(/effect +allowed: staging; not allowed: live$/),
      expect.stringMatching(/manifest_sha256 +[0-9a-f]{64}$/),
      expect.stringMatching(/implementation_sha256 +[0-9a-f]{64}$/),
    ]);
  });
});
