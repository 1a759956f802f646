import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { eventually } from '../support/eventually.ts';
import { useRig } from '../support/workflow-rig.ts';

const rig = useRig();

test('a request for a slot leaves nothing in memory', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  await rig.open();
  const { temporal } = rig;
  const withAbortSignal = temporal.withAbortSignal.bind(temporal);
  const signals = [];
  temporal.withAbortSignal = (signal, call) => {
    signals.push(new WeakRef(signal));
    return withAbortSignal(signal, call);
  };

  await rig.scheduler.signal('pause');
  for (const number of [1, 2, 3, 4]) {
    await rig.startSession(number);
    await rig.shows({ waiting: number });
  }
  // The connection may hold on to the context of its first call or its last.
  await eventually(() => {
    collectGarbage();
    expect(signals.slice(1, 3).map((signal) => signal.deref() === undefined)).toEqual([true, true]);
  });
});
