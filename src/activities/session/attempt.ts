import type { Mirror } from '../../adapters/git/mirror.ts';
import type { Workspace } from '../../adapters/git/workspace.ts';
import type { IssueRecord, OpenSession, Work } from '../../core/record/record.ts';
import type { Job } from '../job.ts';
import type { RecordWatch } from '../record-watch.ts';
import type { Services } from '../services.ts';

/** One try at running a session on this host. */
export interface Attempt {
  services: Services;
  /** Its signal also aborts when the run is stopped, or when a newer attempt has taken over. */
  job: Job;
  watch: RecordWatch;
  session: OpenSession;
  fence: number;
  scratch: string;
  mirror: Mirror;
  workspace: Workspace;
}

/** Changes the record, unless a newer attempt has taken over. A stopped run still keeps what was paid for. */
export async function writeFenced(
  { services, watch, fence }: Attempt,
  change: (work: Work, record: IssueRecord) => void,
): Promise<boolean> {
  const { round } = watch.record.work;
  const isOurs = (record: IssueRecord): boolean => record.fence === fence && record.work?.round === round;
  return isOurs(
    await services.records.update(
      watch.record,
      (record) => isOurs(record) && record.work && change(record.work, record),
    ),
  );
}
