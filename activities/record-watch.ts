import { issueName } from '../core/names.ts';
import type { IssueRecord, LiveRecord } from '../core/record/record.ts';
import type { Ports } from './ports.ts';
import { repeat, TICK_MS } from './repeat.ts';

export interface RecordWatch {
  /** The newest record in which the job was still wanted. */
  record: LiveRecord;
  unwanted: AbortSignal;
  /** Reads the record now, rather than at the next tick. */
  refresh(): Promise<void>;
}

/** Runs a long job that must end as soon as the record no longer wants it, even while Temporal is out of reach. */
export async function whileWanted<Result>(
  { records, log }: Ports<'records' | 'log'>,
  record: LiveRecord,
  isWanted: (record: IssueRecord) => record is LiveRecord,
  job: (watch: RecordWatch) => Promise<Result>,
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
    if (isWanted(current)) watch.record = current;
    else unwanted.abort(new Error('The work is no longer wanted.'));
  };
  const watch = { record, unwanted: unwanted.signal, refresh };
  const stop = repeat(TICK_MS, refresh, (message) => log.warn({ issue: issueName(record) }, message));
  try {
    return await job(watch);
  } catch (error) {
    if (unwanted.signal.aborted) return undefined;
    throw error;
  } finally {
    await stop();
  }
}
