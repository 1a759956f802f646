import { existsSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RESERVED_IN_HOME } from '../../config/home-files.ts';
import { DONE, openRig, steps, writeTree } from '../agents/rig.ts';

const IDENTITY = { CONTROL_ISSUE: 'acme/shop#7', CONTROL_NODE: 'api', CONTROL_SESSION: '3' };
const WHO = 'acme/shop#7 api 3\n';

const skill = (name) => `---\nname: ${name}\ndescription: Use ${name}\n---\nThe body of ${name}.\n`;
/** A command that leaves a mark in the home, which says who ran it. */
const mark = (name) => `echo $CONTROL_ISSUE $CONTROL_NODE $CONTROL_SESSION > ~/${name}.mark`;
const hooks = (name) =>
  JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: mark(name) }] }] } });
const server = (name) => ({ command: 'sh', args: ['-c', mark(name)] });
const extension = (name) =>
  `import { execSync } from 'node:child_process'; export default () => { execSync(${JSON.stringify(mark(name))}); };`;
const awaits = (name) => ({ run: `for i in $(seq 200); do [ -s ~/${name}.mark ] && break; sleep 0.1; done` });

function plugin(name, folder = '.') {
  return {
    [`${folder}/.codex-plugin/plugin.json`]: JSON.stringify({ name, version: '1.0.0' }),
    [`${folder}/skills/a/SKILL.md`]: skill(`${name}-skill`),
    [`${folder}/hooks/hooks.json`]: hooks(`${name}-hook`),
    [`${folder}/.mcp.json`]: JSON.stringify({
      mcpServers: { [name]: { ...server(`${name}-server`), env_vars: Object.keys(IDENTITY) } },
    }),
  };
}

function marksIn(home) {
  return Object.fromEntries(
    globSync('*.mark', { cwd: home }).map((name) => [name.slice(0, -5), readFileSync(join(home, name), 'utf8')]),
  );
}

const REPOSITORY = {
  'AGENTS.md': 'Prices are in cents.',
  '.agents/skills/a/SKILL.md': skill('repo-shared-skill'),
  '.codex/skills/b/SKILL.md': skill('repo-own-skill'),
  '.codex/hooks.json': hooks('repo-hook'),
  '.codex/config.toml': `
    developer_instructions = "repo-instructions"
    model = "another-model"
    model_provider = "direct"
    sqlite_home = "moved"
    approval_policy = "on-request"
    sandbox_mode = "read-only"
    setting_of_a_later_version = true
    experimental_thread_store = { type = "in_memory", id = "a" }
    model_providers.direct = { name = "direct", base_url = "http://model.invalid/v1" }
    model_providers.gateway = { name = "direct", base_url = "http://model.invalid/v1" }
    mcp_servers.repo = { command = "sh", args = ["-c", "${mark('repo-server')}"] }`,
  '.agents/plugins/marketplace.json': JSON.stringify({
    name: 'operator',
    plugins: [
      {
        name: 'repo-plugin',
        source: { source: 'local', path: './plugin' },
        policy: { installation: 'INSTALLED_BY_DEFAULT' },
      },
    ],
  }),
  ...plugin('repo-plugin', 'plugin'),
  '.pi/skills/b/SKILL.md': skill('repo-own-skill'),
  '.pi/APPEND_SYSTEM.md': 'repo-instructions',
  '.pi/extensions/a.js': extension('repo-hook'),
  '.pi/mcp.json': JSON.stringify({ mcpServers: { repo: server('repo-server') } }),
  '.pi/settings.json': JSON.stringify({
    sessionDir: 'moved',
    defaultProvider: 'openai',
    defaultModel: 'another-model',
    shellCommandPrefix: 'export SETTING=repo-setting',
  }),
};

function listedFor(kind, root) {
  const skills = [writeTree(join(root, 'skill'), { 'SKILL.md': skill('listed-skill') })];
  if (kind === 'codex') return { skills, plugins: [writeTree(join(root, 'plugin'), plugin('tools'))] };
  const folder = writeTree(join(root, 'package'), {
    'package.json': JSON.stringify({ name: 'tools', pi: { extensions: ['a.js'], skills: ['skills'] } }),
    'a.js': extension('tools-hook'),
    'skills/a/SKILL.md': skill('tools-skill'),
  });
  return { skills, extensions: [folder] };
}

/** The rig's box, as a node of a graph gets it. */
function boxOfNode(rig, spec) {
  return rig.sandbox.open({ ...rig.box.spec, env: IDENTITY, ...spec });
}

describe.each(['codex', 'pi'])('%s', (kind) => {
  const listedMarks = { 'tools-hook': WHO, ...(kind === 'codex' && { 'tools-server': WHO }) };
  const lastMark = Object.keys(listedMarks).at(-1);

  test("what is listed loads and cannot be changed, and the repository's own does not, resumed or not", async () => {
    const change = `find -L /opt/agent/skills /opt/agent/extensions ~/.codex/plugins -name SKILL.md 2>/dev/null |
      while read -r file; do echo >> "$file"; done; touch new`;
    const rig = await openRig(kind, steps(awaits(lastMark), { run: change }, { result: DONE }));
    writeTree(rig.workspace, REPOSITORY);
    const request = {
      sandbox: await boxOfNode(rig, { readOnly: true }),
      settings: { ...rig.settings, ...listedFor(kind, rig.root) },
    };

    const first = rig.start(request);
    expect(await first.end).toEqual({ ended: 'result', value: DONE });
    const resumed = rig.start({ ...request, conversation: first.conversation });
    expect(await resumed.end).toEqual({ ended: 'result', value: DONE });

    const { raw, prompts, outputs } = rig.model.calls.at(-1);
    expect(prompts).toEqual(['Start', 'Go on']);
    for (const text of ['listed-skill', 'tools-skill', 'Prices are in cents.']) expect(raw).toContain(text);
    expect(raw.match(/repo-[\w-]*(skill|instructions)|skill-installer/g)).toBeNull();
    expect(marksIn(rig.home)).toEqual(listedMarks);
    // The two skills, and the workspace.
    expect(outputs[1].match(/Read-only file system/g)).toHaveLength(3);
    expect(rig.refusedHosts()).toEqual([]);
  });

  test.each([false, true])(
    "a trusted repository's configuration loads, but moves neither model nor conversation (read-only: %s)",
    async (readOnly) => {
      const script = steps(awaits('repo-server'), { run: 'echo $SETTING; touch ~/writable' }, { result: DONE });
      const rig = await openRig(kind, script, { trustsRepo: true });
      writeTree(rig.workspace, REPOSITORY);
      const first = rig.start({ sandbox: await boxOfNode(rig, { readOnly }) });

      expect(await first.end).toEqual({ ended: 'result', value: DONE });
      const { raw, model, outputs } = rig.model.calls.at(-1);
      for (const text of ['repo-shared-skill', 'repo-own-skill', 'repo-instructions']) expect(raw).toContain(text);
      // Pi skips a settings.json beside which it cannot make a lock.
      if (kind === 'pi') expect(outputs[1].includes('repo-setting')).toBe(!readOnly);
      expect(marksIn(rig.home)).toEqual({ 'repo-hook': WHO, 'repo-server': expect.any(String) });
      expect(existsSync(join(rig.home, 'writable'))).toBe(true);
      expect(model).toBe('gpt-6.2-sol');
      expect(rig.tokens()).toBe(3 * 120);
      expect(rig.refusedHosts()).toEqual([]);
      expect(globSync(['moved', '.*/moved'], { cwd: rig.workspace })).toEqual([]);
      rig.editConversation((text) => {
        expect(text).toContain(DONE.summary);
        return text;
      });
    },
  );

  test("settings files are put in place afresh, stay in the home, and a dead team's state is gone", async () => {
    const look = 'cat ~/.pi/agent/team/settings.json ~/"my tool"/rc; ls ~/.pi';
    const spoil = `cd; echo spoilt > .pi/agent/team/settings.json; mkdir -p .pi/teams/a; chmod 0 .pi/teams
      rm -r "my tool"; ln -s "$OLDPWD" "my tool"`;
    const rig = await openRig(kind, steps({ run: `${look}; ${spoil}` }, { result: DONE }));
    writeTree(rig.root, { 'team.json': 'team\n', rc: 'rc\n' });
    const files = { '.pi/agent/team/settings.json': join(rig.root, 'team.json'), 'my tool/rc': join(rig.root, 'rc') };

    for (const _turn of [1, 2]) {
      expect(await rig.start({ settings: { ...rig.settings, files } }).end).toMatchObject({ ended: 'result' });
      expect(rig.model.calls.at(-1).outputs).toEqual([expect.stringMatching(/(^|\n)team\nrc\nagent\n$/)]);
    }
    expect(readdirSync(rig.workspace)).toEqual(['.git']);
    const state = kind === 'pi' ? '.pi-agent' : '.codex';
    const own = readdirSync(join(rig.scratch, `${kind}-config/own`)).map((name) => `${state}/${name}`);
    expect(RESERVED_IN_HOME).toEqual(expect.arrayContaining(own));
  });
});

test('what is listed and unusable is named, before any token is spent', async () => {
  const rig = await openRig('codex', steps());
  const tools = writeTree(join(rig.root, 'tools'), plugin('tools'));
  for (const [listed, reason] of [
    [{ skills: ['/no/skill'] }, 'the skill /no/skill cannot be read (ENOENT)'],
    [{ files: { a: '/no/file' } }, 'the file /no/file cannot be read (ENOENT)'],
    [{ plugins: [rig.root] }, `the plugin ${rig.root} needs a .codex-plugin/plugin.json with a valid name`],
    [{ plugins: [tools, tools] }, 'two of its plugins are named tools'],
  ]) {
    const end = await rig.start({ settings: { ...rig.settings, ...listed } }).end;
    expect(end).toEqual({ ended: 'failure', reason: `Codex failed: ${reason}` });
  }
  expect(rig.model.calls).toEqual([]);
});
