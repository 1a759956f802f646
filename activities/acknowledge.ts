import { ensureComment } from '../adapters/github/comments.ts';
import { REFUSED_STATUSES, unlessStatus } from '../adapters/github/errors.ts';
import { react } from '../adapters/github/reactions.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import { refusalComment } from '../core/wording/answers.ts';
import { refusalMarker } from '../core/wording/markers.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

/** Reacts to the commands and remarks that have been read, and says why a command was not carried out. */
export async function acknowledgeAll(
  { records, github, redactor }: Ports<'records' | 'github' | 'redactor'>,
  job: Job,
  record: IssueRecord,
): Promise<void> {
  const api = github(record.repo, job);
  for (const { id, on, reaction, reply } of record.toAcknowledge ?? []) {
    if (reply) {
      const comment = { issue: on, marker: refusalMarker(id), body: redactor.scrub(refusalComment(id, reply)) };
      await unlessStatus(REFUSED_STATUSES, ensureComment(api, comment));
    }
    await react(api, on, id, reaction);
    await records.apply(record, { type: 'acknowledged', id });
  }
}
