import { ApplicationFailure } from '@temporalio/common';
import { ensurePolling } from '../../adapters/temporal/discovery-schedule.ts';
import { eventually } from '../support/eventually.ts';
import { bloat, TIMING, useRig } from '../support/workflow-rig.ts';

const rig = useRig();

test('polls follow a new interval at once, and go on past one that hangs, a failure, bad input and a new run', async () => {
  const hanging = Promise.withResolvers();
  let polls = 0;
  async function pollAll() {
    polls += 1;
    if (polls === 1) await hanging.promise;
    if (polls === 2) throw ApplicationFailure.nonRetryable('GitHub is down.');
    return { 'acme/shop': 0 };
  }
  const goesOn = () => {
    const wanted = polls + 3;
    return eventually(() => expect(polls).toBeGreaterThanOrEqual(wanted));
  };
  await rig.open({}, { pollAll });
  const polling = rig.temporal.workflow.getHandle('polling');

  await ensurePolling(rig.temporal, { ...TIMING, poll: 3_600_000 });
  await ensurePolling(rig.temporal, { ...TIMING, poll: 300 });
  await goesOn();
  hanging.resolve();

  for (const input of [null, 'soon', { poll: 3_600_000 }, { ...TIMING, poll: '1h' }])
    await polling.signal('timing', input);
  await goesOn();

  await bloat(polling);
  await eventually(async () => expect(await rig.closedRuns('polling')).not.toEqual([]));
  await goesOn();
  await polling.terminate();
});
