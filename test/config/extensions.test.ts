import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../../config/load-config.ts';

const dir = mkdtempSync(join(tmpdir(), 'control-config-'));
afterAll(() => rmSync(dir, { recursive: true }));

function load(text) {
  writeFileSync(join(dir, 'control.yaml'), text);
  return loadConfig(join(dir, 'control.yaml'));
}

const agent = (fields, kind = 'pi') => `agents: { a: { kind: ${kind}, model: m, ${fields} } }`;

test("the manual's example loads, with host paths that start at the file", async () => {
  const [, example] = /^```yaml\n(.*?)^```/ms.exec(readFileSync('docs/recipes/extensions.md', 'utf8'));
  expect(await load(example)).toMatchObject({
    trusted_repos: ['acme/shop'],
    agents: {
      codex: { plugins: [join(dir, 'plugins/tracker')], skills: [join(dir, 'skills/release-notes')] },
      pi: { files: { '.pi/agent/pi-extended-teams/settings.json': join(dir, 'teams.json') } },
    },
  });
});

test("a file keeps its letter case, and may stand beside Control's own", async () => {
  const { agents } = await load(`repos: [a/b]\n${agent('files: { .pi-agent/Team/settings.json: /x }')}`);
  expect(agents.a.files).toEqual({ '.pi-agent/Team/settings.json': '/x' });
});

test.each([
  ...['../x', 'a/../../x', '/etc/x', '~/x', './.codex/config.toml', '.codex//config.toml', 'a/'].map((path) => [
    agent(`files: { "${path}": x }`),
    'expected a path inside the home',
  ]),
  [agent('files: { .pi-agent/models.json: x }'), 'Control writes .pi-agent/models.json itself'],
  [agent('files: { .codex/sessions/a: x }'), 'Control writes .codex/sessions itself'],
  [agent('files: { .claude/CLAUDE.md: x }'), 'Control writes .claude/CLAUDE.md itself'],
  [agent('files: { .codex: x }'), 'Control writes .codex/config.toml itself'],
  [agent('files: { a: x, a/b: x }'), 'cannot be a file beside a'],
  [agent('plugins: [x]'), 'only Codex or Claude Code takes plugins'],
  [`${agent('plugins: [x]', 'codex')}\nsandbox: { driver: none }`, 'needs sandbox.driver: bubblewrap'],
  ['trusted_repos: [acme/other]', 'acme/other is not among repos'],
])('%s is refused', async (text, message) => {
  await expect(load(`repos: [acme/shop]\n${text}`)).rejects.toThrow(message);
});
