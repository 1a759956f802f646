// Run by scripts/record-release: a released Control brings six Issues to six states and is stopped, as for an upgrade.

import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { tokensSpent } from '../../core/issue/spend.ts';
import { createRepository } from '../../simulator/git-repository.ts';
import { saveHistory } from '../replay/save-history.ts';
import { asGraph, block, nodeScripts, verifier, writer } from '../world/graphs.ts';
import { sender } from '../world/integrations.ts';
import { editsThenWaits } from '../world/interruptions.ts';
import { Operator } from '../world/operator.ts';
import { project, writes } from '../world/pulls.ts';
import { asks, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';
import { git, startLog } from './github-log.ts';
import { ALERT, archiveOf, EDITS, worldOptions } from './release.ts';

const { RELEASE, RELEASE_CHECKOUT } = process.env;

let log;
const world = useWorld(async ({ github, dir }) => {
  await createRepository(join(dir, 'seed'), project());
  log = await startLog(github, SHOP, join(dir, 'seed'));
  return { ...worldOptions(dir), start: false };
});
const operator = new Operator(world);

async function startRelease() {
  // The world has opened the store, and nothing in the fixture may come from today's code.
  await rm(world.config.data_dir, { recursive: true });
  const file = join(world.dir, 'control.yaml');
  await writeFile(file, stringify(world.config));
  const { PATH, HOME, XDG_CACHE_HOME } = process.env;
  const control = execa(join(RELEASE_CHECKOUT, 'bin/agent-control'), ['start', '--config', file], {
    env: { PATH, HOME, XDG_CACHE_HOME, ...world.env },
    extendEnv: false,
    forceKillAfterDelay: false,
  });
  control.stderr.on('data', (text) => world.log.push(String(text)));
  world.processes.push({ kill: () => control.kill('SIGKILL') });
  await world.eventually(() => expect(world.log.join('')).toContain('Control is ready.'));
  await world.connect();
  return async () => {
    process.kill(control.pid, 'SIGTERM');
    await control;
  };
}

const statusOf = async ({ name }) => (await operator.get('status', { issue: name })).body.issues[0];

test('records what a release leaves behind', async () => {
  const stop = await startRelease();

  const merged = await world.label('Merged', { agent: writes('merged.txt') });
  await merged.reaches('in-review');
  await merged.merge();
  await merged.ends();

  const review = await world.label('In review', { agent: writes('review.txt') });
  const asking = await world.label('Asking', { agent: turns([asks('Which file?')]) });
  await review.reaches('in-review');
  await asking.reaches('needs-you');

  const ui = editsThenWaits(EDITS.graph);
  const nodes = [writer('api'), writer('ui', { agent: 'pi' }), verifier('check', ['api', 'ui'])];
  const graph = asGraph(await world.label('In a graph', { body: block({ nodes }), agent: nodeScripts({ ui }) }));
  await graph.shows({ api: 'passed' });
  const midTurn = await world.label('In mid-turn', { agent: editsThenWaits(EDITS['mid-turn']) });
  await world.eventually(() => expect([ui.waiting, midTurn.script.waiting]).not.toContain(undefined));

  // Both slots are taken now.
  const queued = operator.expectIssue(SHOP);
  const submission = { repo: SHOP, title: 'Queued', body: 'Write a file.', key: 'queued' };
  expect((await operator.post('submit', submission)).status).toBeLessThan(300);
  await queued.reaches('queued');
  await sender(world, 'alerts', world.env.SOURCE_SECRET)(ALERT, { id: ALERT.key });
  await world.scheduler.signal('pause', 'acme/other');
  await world.eventually(async () => expect(await world.store.readDocument('announced/pauses')).toBeDefined());
  await Promise.all([graph.reaches('working'), midTurn.reaches('working')]);

  const all = { queued, 'mid-turn': midTurn, asking, graph, 'in-review': review, merged };
  const issues = {};
  for (const [state, issue] of Object.entries(all)) {
    const conversations = [...new Set(issue.calls.map(({ conversation }) => conversation))];
    issues[state] = { number: issue.number, status: await statusOf(issue), conversations };
    await saveHistory(issue.workflow, `${RELEASE}-upgrade-issue-${state}`);
  }
  for (const [name, id] of [
    ['session-queued', `${queued.workflowId}-session-1`],
    ['session-mid-turn', `${midTurn.workflowId}-session-1`],
    ['graph', `${graph.workflowId}-graph`],
  ])
    await saveHistory(world.temporal.workflow.getHandle(id), `${RELEASE}-upgrade-${name}`);
  await stop();
  expect(queued.calls).toEqual([]);
  // Stopping charges for the requests that it cuts off.
  for (const [state, issue] of Object.entries(all)) issues[state].status.tokens = tokensSpent(await issue.record());

  git(world.github.repository(SHOP).path, 'bundle', 'create', join(world.dir, 'github.bundle'), '--all');
  await writeFile(join(world.dir, 'release.json'), JSON.stringify({ issues, log }, null, 1));
  const tar = ['--create', '--owner=0', '--group=0', '--sort=name', '--use-compress-program=gzip -9n'];
  const contents = ['--exclude=data/api-token', 'release.json', 'github.bundle', 'data'];
  await execa('tar', [...tar, '--file', archiveOf(RELEASE), ...contents], { cwd: world.dir });
}, 600_000);
