import { isGrpcDeadlineError } from '@temporalio/client';
import { pollNow } from '../../adapters/temporal/discovery-schedule.ts';
import { label, openIssues, pauseQueue, readQueue, until } from '../actions.ts';
import { type Figures, memoryMb } from '../figures.ts';
import { withTestbed } from '../testbed.ts';

/** From the start of the poll that finds the Issues until the paused scheduler has them all. */
function timeIntake(count: number): Promise<{ msEach: number; rssMb: number; unanswered: number }> {
  return withTestbed({ config: { discovery: { every: '24h' } } }, async (bed) => {
    await pauseQueue(bed);
    await label(bed, await openIssues(bed, count));
    let unanswered = 0;
    const isQueued = async (): Promise<boolean> => {
      try {
        return (await readQueue(bed)).waiting === count;
      } catch (error) {
        if (!isGrpcDeadlineError(error)) throw error;
        unanswered += 1;
        return false;
      }
    };
    const start = Date.now();
    await pollNow(bed.temporal);
    await until(`${count} queued Issues`, isQueued, count * 2);
    return { msEach: (Date.now() - start) / count, rssMb: await memoryMb(bed.control.pid, 'VmHWM'), unanswered };
  });
}

export async function growth(): Promise<Figures> {
  const few = await timeIntake(1000);
  const many = await timeIntake(10_000);
  return {
    growthRatio: many.msEach / few.msEach,
    intakeMsAt1000: few.msEach,
    intakeMsAt10000: many.msEach,
    intakeQueriesTimedOut: many.unanswered,
    rssMb: many.rssMb,
  };
}
