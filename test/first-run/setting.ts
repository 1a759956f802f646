import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unescape as unescapeHtml } from 'es-toolkit';
import { stringify } from 'yaml';
import { createRepository } from '../../simulator/git-repository.ts';
import { startLocalGitHub } from '../../simulator/github/local-github.ts';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';
import { useShell } from '../cli/launch.ts';
import { createContract } from '../support/github-contract.ts';
import { freePort } from '../support/ports.ts';

export const MODEL_KEY = 'model-key-5f2a91';
export const LABELS = [
  'agent',
  'agent:codex',
  'agent:pi',
  'plan-first',
  'priority:high',
  'priority:low',
  'control:needs-you',
];
export const NODE_PROJECT = {
  'package.json': JSON.stringify({ scripts: { test: 'node test.js' }, dependencies: { left: '1' } }),
  'package-lock.json': JSON.stringify({ packages: { left: { resolved: 'https://cdn.example.com/left.tgz' } } }),
  '.npmrc': 'registry=https://packages.example.com/\n',
};

/** A new operator's shell, whose environment names a local GitHub and a scripted model. */
export function useFirstRun() {
  const shell = useShell();
  const contract = createContract();
  let root;
  const setting = {
    shell,
    github: undefined,
    model: undefined,
    env: (more = {}) => ({
      ...{ GITHUB_API_URL: setting.github.url, GITHUB_TOKEN: 'token-control' },
      ...{ OPENAI_BASE_URL: setting.model.url, OPENAI_API_KEY: MODEL_KEY, ...more },
    }),
    start: (args, env) => shell.start(args, { env: setting.env(env) }),
    run: (args, env) => setting.start(args, env).ended,
    has: (name) => existsSync(join(shell.dir, name)),
    read: (name) => readFileSync(join(shell.dir, name), 'utf8'),
    async addRepository(name, files = NODE_PROJECT) {
      const source = mkdtempSync(join(root, 'source-'));
      await createRepository(source, files);
      await setting.github.addRepository(name, source);
    },
    labelsOf: async (repo) => {
      const headers = { authorization: 'token token-control' };
      return (await fetch(`${setting.github.url}/repos/${repo}/labels`, { headers })).json();
    },
    /** Writes a control.yaml with ports of its own. */
    async configure({ github, ...more }) {
      const config = {
        github: { api_url: setting.github.url, ...github },
        endpoints: { openai: { url: setting.model.url, api: 'openai-responses', key_env: 'OPENAI_API_KEY' } },
        listen: { webhooks: `127.0.0.1:${await freePort()}`, api: `127.0.0.1:${await freePort()}` },
        temporal: { port: await freePort(), ui_port: await freePort() },
        host: { min_free_mb: 1 },
        ...more,
      };
      shell.write('control.yaml', stringify(config));
      return config;
    },
    /** Its findings by name, as `status: detail | fix`. */
    async doctor(env, flags = []) {
      const { code, stdout, stderr } = await setting.run(['doctor', '--json', ...flags], env);
      const { ok, checks } = JSON.parse(stdout);
      expect(ok).toBe(code === 0);
      const found = checks.map(({ name, status, detail, fix }) => [
        name,
        `${status}: ${detail}${fix ? ` | ${fix}` : ''}`,
      ]);
      const failed = checks.filter(({ status }) => status === 'fail').map(({ name }) => name);
      return { code, failed, found: Object.fromEntries(found), output: stdout + stderr };
    },
  };

  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), 'first-run-'));
    setting.github = await startLocalGitHub({ dir: join(root, 'server'), observe: contract.observe });
    setting.github.addUser('maintainer', 'admin');
    setting.github.addUser('control', 'write');
    setting.model = await startScriptedModel({ key: MODEL_KEY, script: () => ({ say: 'Nothing should call me.' }) });
  });
  afterAll(async () => {
    await Promise.all([setting.github.close(), setting.model.close()]);
    rmSync(root, { recursive: true, force: true });
    expect(contract.violations).toEqual([]);
    expect(setting.model.calls).toEqual([]);
  });
  return setting;
}

/** Presses the button of a page's form, as a browser would. */
export async function press(page, options = {}) {
  const html = await page.text();
  const inputs = [...html.matchAll(/<input type="hidden" name="(\w+)" value="([^"]*)">/g)];
  const body = new URLSearchParams(inputs.map(([, name, value]) => [name, unescapeHtml(value)]));
  const [, action] = /<form method="post" action="([^"]*)"/.exec(html) ?? [];
  if (!action) throw new Error(`The page has no form: ${html}`);
  return fetch(unescapeHtml(action), { method: 'POST', body, ...options });
}
