import { dirname } from 'node:path';
import { findProgram } from '../../../adapters/sandbox/host-paths.ts';
import { useShell } from '../../cli/launch.ts';
import { finds, withChallenger } from '../../world/contract.ts';
import { EDIT, expectResumed, midTurn } from '../../world/interruptions.ts';
import { project } from '../../world/pulls.ts';
import { done, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: { [SHOP]: shop(), 'acme/careful': project('challenge: always\nchallenger: claude\n') },
  config: {
    agents: { claude: { kind: 'claude', model: 'claude-opus-5-5', endpoint: 'anthropic' } },
    recovery: { heartbeat_timeout: '5s' },
  },
});
const shell = useShell();
const labels = ['agent:claude'];
const installed = dirname(findProgram('claude', process.env.PATH));
const PATH_WITHOUT = process.env.PATH.split(':')
  .filter((folder) => folder !== installed && !findProgram('claude', folder))
  .join(':');

test('it plans without writing, carries the plan out, and challenges the change in a fresh conversation', async () => {
  const plan = { result: { status: 'plan', summary: 'One edit.', paths: ['work'] } };
  const author = turns([run('touch early'), plan], [run('touch work'), done()]);
  const agent = withChallenger({ author, challenger: () => finds() });
  const issue = await world.label('Add', { repo: 'acme/careful', labels: ['plan-first', ...labels], agent });
  await issue.reaches('needs-you', '`/control approve plan`');
  expect(issue.calls[1].outputs[0]).toContain('Read-only file system');
  await issue.comment('/control approve plan');
  await issue.reaches('in-review', /Cost: \$0\.00[1-9]/);

  expect(issue.changedFiles()).toEqual(['work']);
  expect(issue.calls.at(-1)).toMatchObject({
    agent: 'claude',
    prompts: [expect.stringContaining('independent challenger')],
  });
});

test('it lives through a rate limit and an overload in one session', async () => {
  const faults = [
    { kind: 'rate-limit', retryAfter: 1 },
    { kind: 'overloaded', inStream: 'after-output' },
  ];
  const agent = ({ commands }) =>
    commands.length === 0 ? run(EDIT) : faults.length > 0 ? { fail: faults.shift() } : done();
  const issue = await world.label('Fix the total', { labels, agent });
  await issue.reaches('in-review', 'Sessions: 1 of');
});

test('after kill -9 it resumes its conversation with its edits', async () => {
  const issue = await midTurn(world, 'Fix the total', { labels });
  await world.control.kill();
  issue.script.goOn();
  await world.start();
  await expectResumed(issue);
});

test('the demo runs with it', async () => {
  const { code, stderr } = await shell.run(['demo', '--agent', 'claude', '--once']);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Claude Code, Temporal, git and the checks are real')]);
});

test('where it is not installed, the demo, init, doctor and its Issues say how to get it, and other agents go on', async () => {
  const advice = 'npm install --global @anthropic-ai/claude-code@';
  const env = { PATH: PATH_WITHOUT };
  expect(await shell.run(['demo', '--agent', 'claude'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(advice),
  });
  const init = await shell.run(['init', '--repo', SHOP, '--agent', 'claude', '--github-url', world.github.url], {
    env,
  });
  expect(init.stdout).toContain(advice);
  const doctor = await shell.run(['doctor', '--quick', '--config', world.configFile], {
    env: { ...world.env, ...env },
  });
  expect(doctor.stdout).toMatch(new RegExp(`^fail +claude +it is not installed\\n.*${advice}`, 'm'));

  Object.assign(world.env, env);
  await world.restart();
  const paused = await world.label('With Claude', { labels });
  await paused.reaches('queued', 'lacks the agent claude');
  await (await world.label('With Codex')).reaches('in-review');
});
