import { setTimeout as delay } from 'node:timers/promises';
import type { Webhook } from '../../simulator/github/observations.ts';
import { label, openIssues, pauseQueue, workflowOf } from '../actions.ts';
import { type Figures, percentile } from '../figures.ts';
import { type TestbedOptions, withTestbed } from '../testbed.ts';

const PER_SECOND = 50;
const SECONDS = 30;

/** The hardest case: every delivery is the label of another Issue, which Control starts to process meanwhile. */
export function webhooks(): Promise<Figures> {
  const labelings: Webhook[] = [];
  const options: TestbedOptions = {
    // A poll would make up for a lost delivery.
    config: { discovery: { every: '24h' } },
    observe: (seen) => void (seen.kind === 'webhook' && seen.action === 'labeled' && labelings.push(seen)),
  };
  return withTestbed(options, async (bed) => {
    const { github, temporal } = bed;
    await pauseQueue(bed);
    const numbers = await openIssues(bed, PER_SECOND * SECONDS);
    await label(bed, numbers);
    bed.sendWebhooks();

    // Each is timed from when it was due, so that a slow answer cannot slow the sender down.
    const start = performance.now();
    const waits = await Promise.all(
      labelings.map(async (webhook, index) => {
        const due = (index * 1000) / PER_SECOND;
        await delay(Math.max(0, due - (performance.now() - start)));
        await github.redeliver({ ...webhook, status: 'lost' });
        return performance.now() - start - due;
      }),
    );

    let stored = 0;
    for (const number of numbers) {
      const workflow = temporal.workflow.getHandle(workflowOf(bed, number));
      stored += await workflow.describe().then(
        () => 1,
        () => 0,
      );
    }
    const accepted = github.deliveries().filter(({ action, status }) => action === 'labeled' && status === 202).length;
    return {
      webhookP99Ms: percentile(waits, 0.99),
      webhookP50Ms: percentile(waits, 0.5),
      webhooksLost: numbers.length - Math.min(stored, accepted),
    };
  });
}
