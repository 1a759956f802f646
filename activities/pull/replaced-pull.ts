import { ensureComment } from '../../adapters/github/comments.ts';
import { unlessStatus } from '../../adapters/github/errors.ts';
import { ensureClosed } from '../../adapters/github/pulls.ts';
import type { IssueRef } from '../../core/names.ts';
import { NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { REPLACED_MARKER, WITHDRAWN_MARKER } from '../../core/wording/markers.ts';
import { replacedComment, withdrawnComment } from '../../core/wording/withdrawal.ts';
import { type Job, REFUSED_STATUSES } from '../job.ts';
import type { Ports } from '../ports.ts';

type PullPorts = Ports<'records' | 'github'>;

/** Says on the pull request that it has a withdrawn commit. A locked conversation holds nothing up. */
export async function warnOfWithdrawal({ records, github }: PullPorts, job: Job, issue: IssueRef): Promise<StepEnd> {
  const { repo, work } = await records.load(issue);
  const { pull, withdrawn } = work.delivery;
  if (!pull || !withdrawn) return NOT_NEEDED;
  const comment = { issue: pull.number, marker: WITHDRAWN_MARKER, body: withdrawnComment(withdrawn) };
  await unlessStatus(REFUSED_STATUSES, ensureComment(github(repo, job), comment));
  return records.endStep(issue, { type: 'withdrawal-posted' });
}

/** The record no longer tracks this pull request, so closing it does not end the run. */
export async function closeReplaced({ records, github }: PullPorts, job: Job, issue: IssueRef): Promise<StepEnd> {
  const { repo, work } = await records.load(issue);
  if (!work?.replaces) return NOT_NEEDED;
  const api = github(repo, job);
  const { number } = work.replaces;
  const comment = { issue: number, marker: REPLACED_MARKER, body: replacedComment(work.branch) };
  await unlessStatus(REFUSED_STATUSES, ensureComment(api, comment));
  await ensureClosed(api, number);
  return records.endStep(issue, { type: 'replaced-pull-closed', number });
}
