import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { controlSchema } from '../../config/control-schema.ts';
import { conformanceSchema, manifestSchema } from '../../config/provider-files.ts';
import { OUTPUT_SCHEMAS } from '../../config/provider-outputs.ts';
import { parseYaml } from '../../config/yaml-file.ts';
import { CAPABILITY_NAMES, INVENTORY } from '../../core/providers/inventory.ts';
import { capabilityReference } from '../../core/providers/reference.ts';
import { resolveProvider } from '../../core/providers/resolve.ts';

const offer = (name, changes = {}) => ({ name, offered: ['shop'], allowed: ['shop'], ...changes });
const ALL = { plugin: [offer('a/plugin')], mcp: [offer('a/mcp')], cli: [offer('a/cli')] };

async function resolve(request, offers, native = true) {
  const observed = [];
  const observe = async (each) => {
    observed.push(each);
    return offers[each] ?? [];
  };
  const resolution = await resolveProvider({ capability: 'review', scope: 'shop', ...request }, { native, observe });
  return { ...resolution, passed: resolution.passedOver.map((each) => each.class), observed };
}

test.each([
  ['native', 'codex', ALL, [], []],
  ['plugin', 'pi', ALL, ['native'], ['plugin']],
  ['mcp', 'pi', { ...ALL, plugin: [] }, ['native', 'plugin'], ['plugin', 'mcp']],
  ['cli', 'pi', { cli: ALL.cli }, ['native', 'plugin', 'mcp'], ['plugin', 'mcp', 'cli']],
  ['bundled', 'pi', {}, ['native', 'plugin', 'mcp', 'cli'], ['plugin', 'mcp', 'cli']],
])('%s is chosen after one look at each class up to it', async (chosen, agentKind, offers, passed, observed) => {
  expect(await resolve({ agentKind }, offers)).toMatchObject({ chosen: { class: chosen }, passed, observed });
});

test("with native off, Codex's review gives way to the operator's", async () => {
  expect(await resolve({ agentKind: 'codex' }, ALL, false)).toMatchObject({
    chosen: { name: 'a/plugin' },
    passedOver: [{ class: 'native', reason: 'providers.native is false' }],
  });
});

test.each(['observe', 'effect'])('Control has no provider of its own for %s', async (capability) => {
  expect(await resolve({ capability, agentKind: 'codex' }, {})).toMatchObject({
    handoff: expect.stringContaining(`No provider offers ${capability} in the scope "shop"`),
    passed: ['native', 'plugin', 'mcp', 'cli', 'bundled'],
    observed: ['plugin', 'mcp', 'cli'],
  });
});

test.each(['deploy', 'constructor'])('the unknown capability %s is handed off without a look', async (capability) => {
  expect(await resolve({ capability }, ALL)).toMatchObject({
    handoff: `"${capability}" is not a capability. Control knows review, observe, effect.`,
    observed: [],
  });
});

test.each([
  [
    'a scope that is not allowed',
    [offer('a/x', { allowed: ['sho', 'shop2', 'SHOP'] })],
    'allow.review does not list it',
  ],
  ['an allowed scope that is not offered', [offer('a/x', { offered: ['other'] })], 'its manifest does not offer that'],
  ['a fault', [offer('a/x', { problem: 'it is stale' }), offer('a/y', { allowed: [] })], 'it is stale'],
  ['two that are allowed', [offer('a/x'), offer('a/y')], 'a/x and a/y are each allowed'],
])('%s ends in a handoff, and no later class is looked at', async (_, plugin, words) => {
  const resolution = await resolve({}, { ...ALL, plugin });
  expect(resolution).toMatchObject({ handoff: expect.stringContaining(words), observed: ['plugin'] });
  expect(resolution).not.toHaveProperty('chosen');
});

test('a request with no scope is not taken for any scope', async () => {
  expect((await resolve({ scope: undefined }, ALL)).handoff).toContain('needs a scope: a/plugin is allowed shop');
});

test('a provider of other scopes is passed over, with the reason', async () => {
  const plugin = [offer('a/x', { offered: ['other'], allowed: ['other'], problem: 'it is stale' })];
  const { chosen, passedOver } = await resolve({}, { ...ALL, plugin });
  expect(chosen.name).toBe('a/mcp');
  expect(passedOver[1].reason).toBe('the scope "shop" is not offered by a/x');
});

const problems = (schema, value) => parseYaml('file', stringify(value), schema).problems?.join('\n');

test.each([
  [{ 'control/x': {} }, "the namespace control is Control's own"],
  [{ deployer: {} }, 'expected NAMESPACE/NAME'],
  [{ 'a/x': { allow: { effect: ['prod-*'] } } }, 'no wildcard'],
  [{ 'a/x': { allow: { deploy: ['prod'] } } }, 'unknown key'],
  [{ 'a/x': { env: ['GITHUB_TOKEN'] } }, "a credential of Control's"],
  [{ 'a/x': { env: ['CONTROL_API_TOKEN'] } }, "a credential of Control's"],
  [{ 'a/x': { env: ['MODEL_KEY'] } }, "MODEL_KEY is a credential of Control's"],
  [{ 'a/x': { env_files: { TOKEN: 'token.txt' } } }, "token.txt is a credential of Control's"],
])('control.yaml refuses %j', (grants, words) => {
  const installed = Object.fromEntries(
    Object.entries(grants).map(([name, each]) => [name, { manifest: 'm', ...each }]),
  );
  const endpoints = { openai: { url: 'http://127.0.0.1', api: 'openai-responses', key_env: 'MODEL_KEY' } };
  const config = { repos: ['acme/shop'], github: { token_file: 'token.txt' }, endpoints, providers: { installed } };
  expect(problems(controlSchema, config)).toContain(words);
});

test.each([
  [{ name: 'control/review-session' }, "Control's own"],
  [{ class: 'native' }, 'class'],
  [{ class: 'mcp' }, 'name the tool'],
  [{ url: 'http://127.0.0.1' }, 'give one of command and url'],
  [{ files: [] }, 'must list its implementation'],
  [{ files: ['../control.yaml'] }, 'inside the folder'],
  [{ capabilities: {} }, 'name at least one'],
  [{ token_env: 'TOKEN' }, 'needs url'],
])('a manifest with %j is refused', (changes, words) => {
  const good = { name: 'a/x', class: 'cli', capabilities: { effect: { scopes: ['s'] } }, command: ['x'], files: ['x'] };
  expect(problems(manifestSchema, good)).toBeUndefined();
  expect(problems(manifestSchema, { ...good, ...changes })).toContain(words);
});

test('docs/reference/capabilities.md is current (scripts/write-capabilities writes it)', () => {
  expect(readFileSync('docs/reference/capabilities.md', 'utf8')).toBe(capabilityReference());
});

test.each(CAPABILITY_NAMES)('the inventory lists the output that is checked for %s', (name) => {
  expect(Object.keys(INVENTORY[name].output)).toEqual(Object.keys(OUTPUT_SCHEMAS[name].shape));
});

test("the manual's manifest, grant and report are valid", () => {
  const blocks = [...readFileSync('docs/recipes/providers.md', 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)];
  const [manifest, grant, report] = blocks.map(([, text]) => text);
  expect(parseYaml('manifest', manifest, manifestSchema)).toHaveProperty('value.name', 'acme/deployer');
  expect(parseYaml('grant', `repos: [acme/shop]\n${grant}`, controlSchema)).toHaveProperty('value.providers');
  expect(parseYaml('report', report, conformanceSchema)).toHaveProperty('value.provider', 'acme/deployer');
});
