import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { inOrder } from '../support/in-order.ts';
import {
  checkpointed,
  editsThenWaits,
  expectResumed,
  hostOf,
  midTurn,
  onHost,
  pathWithHook,
  startWorker,
} from '../world/interruptions.ts';
import { done, run, shop, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

// While the file `hold` exists, the next checkpoint to begin renames it to `held` and waits for that to go.
const holdsCheckpoint = (dir) =>
  `case "$*" in *"main.mjs save") if /bin/mv ${dir}/hold ${dir}/held 2>/dev/null; then
    while [ -e ${dir}/held ]; do /bin/sleep 0.1; done; fi; esac`;

const world = useWorld(({ dir }) => ({
  start: false,
  repos: { [SHOP]: shop('') },
  env: { PATH: pathWithHook(dir, holdsCheckpoint(dir)) },
  config: { recovery: { heartbeat_timeout: '4s', host_timeout: '5s', checkpoint_every: '1h' } },
}));
const withBothAgents = () =>
  Promise.all([midTurn(world, 'With Codex'), midTurn(world, 'With Pi', { labels: ['agent:pi'] })]);
let worker: Awaited<ReturnType<typeof startWorker>>;

beforeAll(async () => {
  const serve = await world.spawn('serve');
  worker = await startWorker(world, 'disk-1');
  await serve.ready;
});

const step = inOrder();

step('SIGTERM checkpoints the running sessions, and another host continues them', async () => {
  const issues = await withBothAgents();
  const next = await startWorker(world, 'disk-2', { recovery: { checkpoint_every: '1s' } });
  for (const { script } of issues) script.goOn();

  expect(await worker.stop()).toBe(0);

  worker = next;
  for (const issue of issues) {
    await expectResumed(issue);
    expect(await hostOf(issue)).toBe(worker.host);
  }
  expect((await world.queue()).hosts).toMatchObject([{ name: worker.host }]);
});

step('when a host is gone with its disk, another continues from the last checkpoint', async () => {
  const issues = await withBothAgents();
  await Promise.all(issues.map(checkpointed));
  const lost = worker;

  await lost.kill();
  await removeTree(lost.dataDir);
  for (const { script } of issues) script.goOn();
  worker = await startWorker(world, lost.disk);

  expect(worker.host).not.toBe(lost.host);
  for (const issue of issues) {
    await expectResumed(issue);
    expect(await hostOf(issue)).toBe(worker.host);
  }
});

test('edits that survived a crash are handed on too, though the model never served the resumed attempt', async () => {
  const issue = await midTurn(world, 'Crashes, then is drained');
  await worker.kill();
  const { script } = issue;
  issue.script = () => ({ fail: { kind: 'no-credit' } });
  const drained = await startWorker(world, worker.disk);
  await world.eventually(async () => expect((await world.queue()).outages).toHaveLength(1));

  await world.scheduler.signal('drain', drained.host);
  await world.eventually(async () =>
    expect((await world.queue()).hosts).toMatchObject([{ drained: true, running: 0 }]),
  );
  issue.script = script;
  script.goOn();
  worker = await startWorker(world, 'disk-3');

  await expectResumed(issue);
  expect(await hostOf(issue)).toBe(worker.host);
  expect(await drained.stop()).toBe(0);
});

test('of two overlapping attempts only the newer publishes, though the older finishes first', async () => {
  const frozen = worker;
  writeFileSync(join(world.dir, 'hold'), '');
  const issue = await world.label('Overlaps', { agent: turns([run('echo older > notes.txt'), done('The older.')]) });
  await world.eventually(() => expect(existsSync(join(world.dir, 'held'))).toBe(true));
  frozen.signal('SIGSTOP');
  issue.script = editsThenWaits();
  worker = await startWorker(world, 'disk-4');
  await world.eventually(() => expect(issue.script.waiting).toBeDefined());
  // With the queue and the newer attempt held still, any change to the record is the older one's.
  await world.scheduler.signal('pause');
  await world.eventually(async () => expect((await world.queue()).paused).toBe(true));
  worker.signal('SIGSTOP');
  const { lastAttempt } = await issue.record();

  rmSync(join(world.dir, 'held'));
  frozen.signal('SIGCONT');
  await world.eventually(() => expect(onHost(frozen.dataDir, 'scratch')).toEqual([]));
  expect(await frozen.stop()).toBe(0);

  const record = await issue.record();
  expect(record).toMatchObject({ lastAttempt, work: { session: { number: 1 }, host: worker.host } });
  expect([record.work.change.candidate, record.work.checkpoint]).toEqual([undefined, undefined]);
  issue.script.answer();
  worker.signal('SIGCONT');
  await world.scheduler.signal('resume');
  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.git('show', `${issue.branch}:notes.txt`)).toBe('first');
  expect(issue.pulls).toEqual([expect.objectContaining({ body: expect.not.stringContaining('The older.') })]);
  expect(world.github.writes().filter(({ kind, ref }) => kind === 'push' && ref.endsWith(issue.branch))).toHaveLength(
    1,
  );
});
