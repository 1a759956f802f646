import { cp, mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { openGateway } from '../../adapters/gateway/gateway.ts';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { HOME } from '../../adapters/sandbox/layout.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';

const ROOT = join(import.meta.dirname, '../..');
const KEY = 'own-model-key';
/** Where npm puts it, and away from the source. */
const PLUGIN = 'lib/node_modules/agent-control/plugin';
const MAX_WAITS = 90;
const PROGRAMS = { 'agent-control': 'bin/agent-control', codex: 'node_modules/.bin/codex', pi: 'node_modules/.bin/pi' };
const NO_PROXY = 'unset HTTP_PROXY HTTPS_PROXY http_proxy https_proxy npm_config_proxy npm_config_https_proxy';

const AGENTS = {
  codex: {
    settingsFile: '.codex/config.toml',
    settings: (url) =>
      stringify({
        model: 'gpt-5.5',
        model_provider: 'scripted',
        model_providers: { scripted: { name: 'scripted', base_url: url, wire_api: 'responses', env_key: 'MODEL_KEY' } },
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        features: { remote_plugin: false, apps: false, daemon_auto_start: false },
      }),
    prompt: 'codex exec --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox "Ask Control."',
    call: (name, input) => ({ namespace: 'mcp__control', tool: name, arguments: input }),
  },
  pi: {
    settingsFile: '.pi/agent/models.json',
    settings: (baseUrl) =>
      JSON.stringify({
        providers: { scripted: { baseUrl, api: 'openai-responses', apiKey: KEY, models: [{ id: 'gpt-5.5' }] } },
      }),
    prompt: 'pi --provider scripted --model gpt-5.5 --print "Ask Control."',
    call: (name, input) => ({ tool: `mcp__control__${name}`, arguments: input }),
  },
};

/**
 * A person's own Codex or Pi, with `agent-control` on its PATH and the checkout readable. It runs in a sandbox whose
 * network is its own loopback, on which only its scripted model and the `reachable` addresses answer.
 */
export async function openInteractiveAgent(kind, { dir, reachable }) {
  const agent = AGENTS[kind];
  const root = await mkdtemp(join(dir, `${kind}-`));
  const [workspace, home] = [join(root, 'workspace'), join(root, 'home')];
  for (const folder of [workspace, join(home, 'bin'), join(home, agent.settingsFile, '..')])
    await mkdir(folder, { recursive: true });
  for (const [name, path] of Object.entries(PROGRAMS)) await symlink(join(ROOT, path), join(home, 'bin', name));
  await cp(join(ROOT, 'plugin'), join(home, PLUGIN), { recursive: true });

  let steps = [];
  // Both agents connect to MCP servers in the background, and tell the model once the tools are there.
  const script = async ({ raw, step }) => {
    if (!raw.includes('mcp__control')) return step < MAX_WAITS ? { run: 'sleep 1' } : { say: 'There are no tools.' };
    while (typeof steps[0] === 'function') await steps.shift()();
    return steps.length > 0 ? agent.call(...steps.shift()) : { say: 'Done.' };
  };
  const model = await startScriptedModel({ key: KEY, script });
  await writeFile(join(home, agent.settingsFile), agent.settings(model.url));
  const allowHosts = [new URL(model.url).host, ...reachable];
  const gateway = await openGateway({ socketDir: root, allowHosts, forbidden: [] });
  const box = await createSandbox({
    driver: 'bubblewrap',
    readPaths: [ROOT],
    hiddenPaths: [],
    path: process.env.PATH,
    env: { MODEL_KEY: KEY, PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PLUGIN: join(HOME, PLUGIN) },
  }).open({ workspace, home, gateway });

  async function shell(command, env = {}) {
    const script = `${NO_PROXY}; PATH=$HOME/bin:$PATH; ${command}`;
    const limits = { timeoutMs: 300_000, maxOutputBytes: 20_000 };
    const { exitCode, output } = await runCommand(box, ['sh', '-c', script], { ...limits, env });
    if (exitCode !== 0) throw new Error(`${command} ended with ${exitCode}:\n${output}`);
    return output;
  }

  return {
    shell,
    /**
     * One session. A step is `[tool, input]`, which the model calls, or a function, which it waits for. Returns its
     * last request and the tools' results.
     */
    async session(env, planned) {
      steps = [...planned];
      const printed = await shell(agent.prompt, env);
      if (steps.length > 0) throw new Error(`The session ended with ${steps.length} steps to go:\n${printed}`);
      const request = JSON.parse(model.calls.at(-1).raw);
      const results = request.input
        .filter(({ type }) => type === 'function_call_output')
        .slice(model.calls.at(-1).step)
        .map(({ output }) => (typeof output === 'string' ? output : output.map(({ text }) => text).join('')));
      return { request, results };
    },
    close: () => Promise.all([gateway.close(), model.close()]),
  };
}
