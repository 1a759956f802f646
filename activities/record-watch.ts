import { type ActiveRecord, type IssueRecord, isActive } from '../core/issue/record.ts';
import { issueName } from '../core/names.ts';
import { type AttemptOutcome, NOT_NEEDED, over } from '../core/step.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';
import { repeat, TICK_MS } from './repeat.ts';

export interface RecordWatch {
  /** The newest record in which the job was still wanted. */
  record: ActiveRecord;
  unwanted: AbortSignal;
  /** Reads the record now, rather than at the next tick. */
  refresh(): Promise<void>;
}

/**
 * Runs long work that must end as soon as the record no longer wants it, even while Temporal is out of reach. The job
 * that `work` gets is aborted then, and the result is undefined.
 */
export async function whileWanted<Result>(
  { records, log }: Ports<'records' | 'log'>,
  job: Job,
  record: ActiveRecord,
  isWanted: (record: IssueRecord) => unknown,
  work: (job: Job, watch: RecordWatch) => Promise<Result>,
): Promise<Result | undefined> {
  const unwanted = new AbortController();
  let reads = 0;
  let newest = 0;
  const refresh = async (): Promise<void> => {
    const number = ++reads;
    const current = await records.load(record);
    // A slow reading must not replace one that began after it.
    if (number < newest) return;
    newest = number;
    if (isActive(current) && isWanted(current)) watch.record = current;
    else unwanted.abort(new Error('The work is no longer wanted.'));
  };
  const watch = { record, unwanted: unwanted.signal, refresh };
  const stop = repeat(TICK_MS, refresh, (message) => log.warn({ issue: issueName(record) }, message));
  try {
    return await work({ ...job, signal: AbortSignal.any([job.signal, unwanted.signal]) }, watch);
  } catch (error) {
    if (unwanted.signal.aborted) return undefined;
    throw error;
  } finally {
    await stop();
  }
}

/** For work in a slot of the scheduler. Work that was cancelled, or whose worker shuts down, is queued again. */
export function unlessInterrupted(job: Job, work: Promise<AttemptOutcome | undefined>): Promise<AttemptOutcome> {
  return work.then(
    (outcome) => outcome ?? over(NOT_NEEDED),
    (error: unknown) => (job.signal.aborted ? { outcome: 'interrupted' } : Promise.reject(error)),
  );
}
