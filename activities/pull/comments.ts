import { ensureComment } from '../../adapters/github/comments.ts';
import { unlessStatus } from '../../adapters/github/errors.ts';
import { ensureClosed } from '../../adapters/github/pulls.ts';
import { untoldAnswers } from '../../core/issue/feedback.ts';
import type { IssueRef } from '../../core/names.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { answersComment } from '../../core/wording/delivery.ts';
import { answersMarker, REPLACED_MARKER, WITHDRAWN_MARKER } from '../../core/wording/markers.ts';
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
  if (!work.replaces) return NOT_NEEDED;
  const api = github(repo, job);
  const { number } = work.replaces;
  const comment = { issue: number, marker: REPLACED_MARKER, body: replacedComment(work.branch) };
  await unlessStatus(REFUSED_STATUSES, ensureComment(api, comment));
  await ensureClosed(api, number);
  return records.endStep(issue, { type: 'replaced-pull-closed', number });
}

/** Tells reviewers on the pull request how each piece of their feedback ended. */
export async function answer(ports: PullPorts & Ports<'redactor'>, job: Job, { issue }: CommitInput): Promise<StepEnd> {
  const { records, github, redactor } = ports;
  for (let ended = NOT_NEEDED; ; ) {
    const { work, repo } = await records.load(issue);
    const answered = untoldAnswers(work);
    if (!work.delivery.pull || !answered[0]) return ended;
    const body = redactor.scrub(answersComment(answered));
    const marker = answersMarker(answered[0]);
    await ensureComment(github(repo, job), { issue: work.delivery.pull.number, marker, body });
    const ids = answered.map(({ id }) => id);
    ended = await records.endStep(issue, { type: 'answers-posted', ids });
  }
}
