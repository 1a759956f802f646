import { join } from 'node:path';
import { loadConfig } from '../../config/load-config.ts';
import { parsePolicy } from '../../config/policy.ts';
import { LABELS, MODEL_KEY, NODE_PROJECT, useFirstRun } from './setting.ts';

const the = useFirstRun();

test('init writes a configuration that loads, creates the labels, and proposes a policy without pushing it', async () => {
  await the.addRepository('acme/shop');
  const { code, stdout, stderr } = await the.run(['init', '--repo', 'acme/shop', '--save-policy', '.', '--json']);

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const hosts = ['packages.example.com', 'cdn.example.com'];
  expect(JSON.parse(stdout)).toMatchObject({ written: true, allowHosts: hosts, repos: [{ labelsCreated: LABELS }] });
  expect(await loadConfig(join(the.shell.dir, 'control.yaml'))).toMatchObject({
    repos: ['acme/shop'],
    github: { api_url: the.github.url },
    endpoints: { openai: { url: the.model.url } },
    sandbox: { allow_hosts: hosts },
  });
  expect(parsePolicy(the.read('.github/control.yaml')).value).toMatchObject({
    install: ['npm ci'],
    setup: [],
    verify: ['npm test'],
  });
  expect(the.github.writes().map(({ kind, name }) => `${kind} ${name}`)).toEqual(
    LABELS.map((it) => `label.created ${it}`),
  );
  expect(stdout + the.read('control.yaml')).not.toMatch(new RegExp(`token-control|${MODEL_KEY}`));
});

test('with no terminal, init names the missing flag instead of asking', async () => {
  expect(await the.run(['init'])).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--repo') });
  expect(the.has('control.yaml')).toBe(false);
});

test('doctor passes a sound set-up, warns of what could be better, and changes nothing', async () => {
  await the.addRepository('acme/till', {
    ...NODE_PROJECT,
    '.github/control.yaml': 'setup: [npm ci]\nverify: [npm test]',
  });
  await the.configure({ repos: ['acme/till'], sandbox: { allow_hosts: ['packages.example.com:443'] } });
  const writes = the.github.writes();
  const { code, stdout } = await the.run(['doctor', '--quick']);

  for (const name of [
    'node',
    'git',
    'temporal',
    'sandbox',
    'codex',
    'pi',
    'claude',
    'endpoint openai',
    'github',
    'acme/till',
  ]) {
    expect(stdout).toMatch(new RegExp(`^ok +${name}  `, 'm'));
  }
  expect(stdout).toMatch(/^warn +acme\/till labels +Missing: agent, .*\n +Fix: Run "agent-control init"/m);
  expect(stdout).toMatch(/^warn +acme\/till policy +setup cannot reach cdn.example.com:443\n/m);
  expect(stdout).toMatch(/To install them once, .*\n +install: \[npm ci\]\n +setup: \[\]\n/);
  expect(stdout).toMatch(/^Control can run, with 2 warnings.$/m);
  expect(stdout).not.toContain('\u001b');
  expect(code).toBe(0);
  expect([the.github.writes(), the.has('.control'), the.shell.leftovers]).toEqual([writes, false, []]);
});
