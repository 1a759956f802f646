import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { issueName } from '../core/names.ts';
import type { IssueRecord, LiveRecord } from '../core/record/record.ts';
import type { Services } from './services.ts';

export const TICK_MS = 400;

/** Calls `tick` again and again, never two at once. The function returned stops that, and waits for the last call. */
export function repeat(
  everyMs: number,
  tick: () => Promise<void>,
  onError: (message: string) => void,
): () => Promise<void> {
  const stopping = new AbortController();
  const running = (async () => {
    while (await sleep(everyMs, true, { signal: stopping.signal }).catch(() => false)) {
      await tick().catch((error: unknown) => onError(messageOf(error)));
    }
  })();
  return () => {
    stopping.abort();
    return running;
  };
}

export interface RecordWatch {
  /** The newest record in which the job was still wanted. */
  record: LiveRecord;
  unwanted: AbortSignal;
  /** Reads the record now, rather than at the next tick. */
  look(): Promise<void>;
}

/** Runs a long job that must end as soon as the record no longer wants it, even while Temporal is out of reach. */
export async function whileWanted<Result>(
  { records, log }: Services,
  record: LiveRecord,
  isWanted: (record: IssueRecord) => record is LiveRecord,
  job: (watch: RecordWatch) => Promise<Result>,
): Promise<Result | undefined> {
  const unwanted = new AbortController();
  let looks = 0;
  let newest = 0;
  const look = async (): Promise<void> => {
    const number = ++looks;
    const current = await records.load(record);
    // A slow reading must not replace one that began after it.
    if (number < newest) return;
    newest = number;
    if (isWanted(current)) watch.record = current;
    else unwanted.abort(new Error('The work is no longer wanted.'));
  };
  const watch = { record, unwanted: unwanted.signal, look };
  const stop = repeat(TICK_MS, look, (message) => log.warn({ issue: issueName(record) }, message));
  try {
    return await job(watch);
  } catch (error) {
    if (unwanted.signal.aborted) return undefined;
    throw error;
  } finally {
    await stop();
  }
}
