import { appManifest, registrationUrl } from '../../adapters/github/app-manifest.ts';
import { APP_EVENTS, lackedByApp } from '../../adapters/github/permissions.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { parsePolicy } from '../../config/policy.ts';
import { parseYaml } from '../../config/yaml-file.ts';
import { resolveChoices } from '../../operator/cli/first-run/choices.ts';
import { controlYaml, policyYaml } from '../../operator/cli/first-run/templates.ts';
import { route } from '../../webhooks/route.ts';

const written = (answers, env = {}) => controlYaml(resolveChoices({ repo: ['acme/shop'], ...answers }, env), []);

function load(source) {
  const parsed = parseYaml('control.yaml', source, controlSchema);
  expect(parsed).not.toHaveProperty('problems');
  return parsed.value;
}

test('with only a repository, the file says what the defaults are, in its comments too', () => {
  const source = written({});
  const defaults = controlSchema.parse({ repos: ['acme/shop'] });
  const uncommented = source.replace(/^# (?=\w+: )/gm, '');
  expect(uncommented).toMatch(/^budget: /m);
  expect([load(source), load(uncommented)]).toEqual([defaults, defaults]);
});

test.each(['a: b', 'x, y }', '# not a comment', '*star', '!bang', '3.10', 'null', 'two\nlines', `"it's"`, 'q:30b'])(
  'the model %j stays that text',
  (model) => expect(load(written({ model })).agents.pi.model).toBe(model),
);

test("a user whose only key is Anthropic's gets Pi, and no Codex", () => {
  const config = load(written({}, { ANTHROPIC_API_KEY: 'k', OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' }));
  expect(Object.keys(config.agents)).toEqual(['pi']);
  expect(config.endpoints).toEqual({
    anthropic: { url: 'https://api.anthropic.com', api: 'anthropic-messages', key_env: 'ANTHROPIC_API_KEY' },
  });
});

test("Claude Code is written only when it is chosen, and brings Anthropic's endpoint", () => {
  const { default_agent, agents } = load(written({ agent: 'claude' }, { OPENAI_API_KEY: 'k' }));
  expect([default_agent, agents.claude]).toMatchObject(['claude', { model: 'claude-opus-5-5', endpoint: 'anthropic' }]);
});

test('a self-hosted model may have no key', () => {
  const config = load(written({ api: 'openai-chat', endpointUrl: 'http://[::1]:8000/v1/', keyless: true }));
  expect(config.endpoints).toEqual({ openai: { url: 'http://[::1]:8000/v1', api: 'openai-chat' } });
});

test('a repository may be given by its address, and counts once', () => {
  const repo = ['https://example.com/acme/shop', 'git@example.com:acme/till.git', 'ACME/Shop'];
  expect(load(written({ repo })).repos).toEqual(['acme/shop', 'acme/till']);
});

test.each([
  [{ repo: ['shop'] }, 'OWNER/NAME'],
  [{ repo: ['acme/..'] }, 'OWNER/NAME'],
  [{ githubUrl: 'example.com' }, '--github-url'],
  [{ endpointUrl: 'ftp://example.com' }, '--endpoint-url'],
  [{ model: ' ' }, '--model'],
  [{ keyEnv: 'sk-123' }, /^--key-env takes the name of a variable, not its value.$/],
  [{ agent: 'codex', api: 'openai-chat' }, '--agent pi'],
  [{ allowHost: ['https://example.com'] }, 'is not a host'],
  [{ webhookUrl: 'https://example.com' }, '--webhook-url needs --app'],
  [{ app: 'user', wait: 'soon' }, '--wait'],
  [{ app: 'user', callbackPort: '99999' }, '--callback-port'],
  [{ app: 'user', repo: ['a/shop', 'b/shop'] }, 'not both a and b'],
])('%j is refused', (answers, message) => expect(() => written(answers)).toThrow(message));

test('a proposed policy loads with its commands unchanged', () => {
  const commands = {
    install: ['npm ci'],
    setup: ['bundle config set --global path "$HOME/x"'],
    verify: ['go test ./...', '! grep a, b'],
  };
  expect(parsePolicy(policyYaml(commands))).toMatchObject({ value: { ...commands, merge: 'manual' } });
});

test.each([
  ['https://api.github.com', 'user', 'https://github.com/settings/apps/new?state=s'],
  ['https://api.acme.ghe.com', 'user', 'https://acme.ghe.com/settings/apps/new?state=s'],
  [
    'https://api.example.com/api/v3',
    'organization',
    'https://api.example.com/organizations/acme/settings/apps/new?state=s',
  ],
])("with the API at %s, a %s's App is registered at %s", (apiUrl, ownerKind, expected) => {
  expect(registrationUrl({ apiUrl, ownerKind, owner: 'acme' }, 's')).toBe(expected);
});

test('an App is private, can write only code, Issues, pull requests and runs, and hears only events that Control uses', () => {
  const manifest = appManifest({ apiUrl: 'http://127.0.0.1:1', owner: 'acme' }, 'http://127.0.0.1:2');
  const writable = Object.entries(manifest.default_permissions).filter(([, level]) => level !== 'read');
  expect(writable.map(([name]) => name)).toEqual(['contents', 'issues', 'pull_requests', 'actions']);
  expect(manifest.public).toBe(false);
  const payload = { repository: { id: 1, full_name: 'acme/shop' } };
  expect(APP_EVENTS.filter((event) => !route(event, payload, {}).repo)).toEqual([]);
});

test('write access covers read access, and not the other way round', () => {
  const permissions = { metadata: 'read', contents: 'read', issues: 'write', pull_requests: 'write', checks: 'write' };
  expect(lackedByApp({ permissions })).toEqual(['contents', 'statuses', 'actions']);
});

test("an App on Enterprise Server asks for no event that the server's version may lack", () => {
  const eventsOn = (apiUrl) =>
    appManifest({ apiUrl, owner: 'acme', webhookUrl: 'https://control.example' }, 'http://127.0.0.1:2').default_events;
  expect(eventsOn('https://api.github.com')).toContain('issue_dependencies');
  expect(eventsOn('https://github.example/api/v3')).not.toContain('issue_dependencies');
});
