import { condition, continueAsNew, setCurrentDetails } from '@temporalio/workflow';
import type { Timing } from '../core/step.ts';
import { plain } from '../core/wording/markdown.ts';
import { onAnyWorker } from './activities.ts';
import { faultOf } from './failures.ts';
import { fieldsOf, onSignal } from './handling.ts';
import { timingSignal } from './messages.ts';
import { mustContinueAsNew } from './messaging.ts';

/**
 * Polls the repositories at each `discovery.every`. A poll is one timer and one activity here, where a Schedule would
 * start a workflow for each.
 */
export async function polling(timing: Timing): Promise<never> {
  let underway = 0;
  onSignal(timingSignal, 'From a worker that starts or reloads', (input) => {
    const given = fieldsOf(input);
    if (Object.keys(timing).every((name) => typeof given[name] === 'number' && given[name] > 0)) timing = input;
  });

  async function poll(): Promise<void> {
    underway += 1;
    const found = await onAnyWorker(timing, 'Poll the repositories')
      .pollAll()
      .catch((error: unknown) => ({ 'The last poll failed': faultOf(error).reason }));
    underway -= 1;
    const lines = Object.entries(found).map(([repo, woken]) => plain(`${repo}: ${woken}`));
    setCurrentDetails(lines.join('\n\n'));
  }

  for (;;) {
    const { poll: every } = timing;
    if (await condition(() => timing.poll !== every, every, { summary: 'Wait for the next poll' })) continue;
    const isLast = mustContinueAsNew(underway === 0);
    // Not awaited: a poll that waits for one slow repository must not hold back the next poll of the others.
    const polled = poll();
    if (isLast) return polled.then(() => continueAsNew<typeof polling>(timing));
  }
}
