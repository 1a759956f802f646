import { ensureComment } from '../../adapters/github/comments.ts';
import { unlessStatus } from '../../adapters/github/errors.ts';
import { ensureClosed } from '../../adapters/github/pulls.ts';
import type { IssueRef } from '../../core/names.ts';
import { REPLACED_MARKER, WITHDRAWN_MARKER } from '../../core/wording/markers.ts';
import { replacedComment, withdrawnComment } from '../../core/wording/withdrawal.ts';
import { type Job, REFUSED_STATUSES } from '../job.ts';
import type { Ports } from '../ports.ts';

type PullPorts = Ports<'records' | 'github'>;

/** Says on the pull request that it has a withdrawn commit. A locked conversation holds nothing up. */
export async function warnOfWithdrawal({ records, github }: PullPorts, job: Job, issue: IssueRef): Promise<void> {
  const { repo, work } = await records.load(issue);
  if (!work?.pull || !work.withdrawn) return;
  const comment = { issue: work.pull.number, marker: WITHDRAWN_MARKER, body: withdrawnComment(work.withdrawn) };
  await unlessStatus(REFUSED_STATUSES, ensureComment(github(repo, job), comment));
  await records.update(issue, ({ work }) => work?.withdrawn && Object.assign(work.withdrawn, { told: true }));
}

/** The record no longer tracks this pull request, so closing it does not end the run. */
export async function closeReplaced({ records, github }: PullPorts, job: Job, issue: IssueRef): Promise<void> {
  const { repo, work } = await records.load(issue);
  if (!work?.replaces) return;
  const api = github(repo, job);
  const { number } = work.replaces;
  const comment = { issue: number, marker: REPLACED_MARKER, body: replacedComment(work.branch) };
  await unlessStatus(REFUSED_STATUSES, ensureComment(api, comment));
  await ensureClosed(api, number);
  await records.update(issue, ({ work }) => {
    if (work?.replaces?.number === number) work.replaces.closed = true;
  });
}
