import { statSync } from 'node:fs';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { midTurn } from '../world/interruptions.ts';
import { shop } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld({
  repos: { [SHOP]: shop('verify: [sh check.sh]\nmerge: auto\n') },
  // No heartbeat times out while a test waits.
  config: { recovery: { heartbeat_timeout: '1h', host_timeout: '2s' } },
});

/** The summaries of its activities but for reports, and the causes of its wake-ups. */
async function historyOf(workflow) {
  const { events } = await workflow.fetchHistory();
  const text = (payload) => payload && defaultPayloadConverter.fromPayload(payload);
  const steps = events.filter((event) => event.activityTaskScheduledEventAttributes);
  const signals = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []);
  return {
    steps: steps.map(({ userMetadata }) => text(userMetadata.summary)).filter((name) => !name.startsWith('Report')),
    signals: signals.map(({ signalName, input }) => `${signalName} ${text(input?.payloads?.[0])}`),
  };
}

test('a first try goes from its session straight to verify, and asks nothing twice after its merge', async () => {
  const issue = await world.label('Fix the total');
  const { receipt } = await issue.ends();
  expect(receipt).toMatchObject({ mergedTreeVerified: true, mergeChecks: { outcome: 'none' } });

  const { steps, signals } = await historyOf(issue.workflow);
  expect(steps.filter((name) => name.includes('session step ended'))).toEqual([]);
  expect(steps.filter((name) => name.startsWith('Verify'))).toHaveLength(1);
  expect(signals).not.toContain('wake webhook pull_request.opened');

  const requests = world.github.requests().filter(({ person }) => !person);
  const afterMerge = requests.slice(requests.findIndex(({ method }) => method === 'PUT'));
  expect(afterMerge.filter(({ path }) => path.includes(`/commits/${receipt.headSha}/`))).toEqual([]);
  expect(afterMerge.filter(({ path }) => path.includes('/events'))).toEqual([]);
});

test('a worker with nothing new to say sends the scheduler no signal, and its host stays known', async () => {
  const reportedAt = () => statSync(join(world.config.data_dir, 'hosts/1/alive')).mtimeMs;
  async function reports(count) {
    for (let seen = 0; seen < count; seen++) {
      const last = reportedAt();
      await world.eventually(() => expect(reportedAt()).toBeGreaterThan(last));
    }
  }
  const aboutHosts = async () => (await historyOf(world.scheduler)).signals.filter((name) => name.startsWith('host'));
  await reports(2);
  const before = await aboutHosts();
  await reports(6);
  expect(await aboutHosts()).toEqual(before);

  await world.scheduler.executeUpdate('resume');
  expect((await world.queue()).hosts).toMatchObject([{ name: world.control.host }]);
});

test('a restarted worker resumes its session without waiting for a timeout', async () => {
  const issue = await midTurn(world, 'Killed');
  await world.control.kill();
  issue.script.goOn();
  await world.start();
  await world.eventually(async () => expect((await issue.record()).lastAttempt).toBe(2));
  expect(await issue.ends()).toMatchObject({ phase: 'done', sessions: 1 });
});

test('the polls are started again after a terminate', async () => {
  const polling = world.temporal.workflow.getHandle('polling');
  await polling.terminate();
  await world.eventually(async () => expect((await polling.describe()).status.name).toBe('RUNNING'));
});
