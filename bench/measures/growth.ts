import { isGrpcDeadlineError } from '@temporalio/client';
import { sweepNow } from '../../adapters/temporal/discovery-schedule.ts';
import { label, openIssues, pauseQueue, readQueue, until } from '../actions.ts';
import { type Figures, memoryMb } from '../figures.ts';
import { withSite } from '../site.ts';

/** From the start of the sweep that finds the Issues until the paused scheduler has them all. */
function takeIn(count: number): Promise<{ msEach: number; rssMb: number; unanswered: number }> {
  return withSite({ config: { discovery: { every: '24h' } } }, async (site) => {
    await pauseQueue(site);
    await label(site, await openIssues(site, count));
    let unanswered = 0;
    const isQueued = async (): Promise<boolean> => {
      try {
        return (await readQueue(site)).waiting === count;
      } catch (error) {
        if (!isGrpcDeadlineError(error)) throw error;
        unanswered += 1;
        return false;
      }
    };
    const start = Date.now();
    await sweepNow(site.temporal);
    await until(`${count} queued Issues`, isQueued, count * 2);
    return { msEach: (Date.now() - start) / count, rssMb: await memoryMb(site.control.pid, 'VmHWM'), unanswered };
  });
}

export async function growth(): Promise<Figures> {
  const few = await takeIn(100);
  const many = await takeIn(1000);
  return {
    growthRatio: many.msEach / few.msEach,
    intakeMsAt100: few.msEach,
    intakeMsAt1000: many.msEach,
    intakeQueriesTimedOut: many.unanswered,
    rssMb: many.rssMb,
  };
}
