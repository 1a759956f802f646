import { ensureComment } from '../../adapters/github/comments.ts';
import { REFUSED_STATUSES, unlessStatus } from '../../adapters/github/errors.ts';
import { ensureClosed } from '../../adapters/github/pulls.ts';
import { react } from '../../adapters/github/reactions.ts';
import { ensureReply } from '../../adapters/github/threads.ts';
import { MAX_ANSWER, untoldAnswers } from '../../core/issue/feedback.ts';
import type { IssueRef } from '../../core/names.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { type Answered, answersComment, threadReply } from '../../core/wording/answers.ts';
import { answersMarker, REPLACED_MARKER, WITHDRAWN_MARKER } from '../../core/wording/markers.ts';
import { replacedComment, withdrawnComment } from '../../core/wording/withdrawal.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';

type PullPorts = Ports<'records' | 'github'>;

/** Says on the pull request that it has a withdrawn commit. A locked conversation holds nothing up. */
export async function warnOfWithdrawal({ records, github }: PullPorts, job: Job, issue: IssueRef): Promise<StepEnd> {
  const { repo, work, adopted } = await records.load(issue);
  const { pull, withdrawn } = work.delivery;
  if (!pull || !withdrawn) return NOT_NEEDED;
  const comment = { issue: pull.number, marker: WITHDRAWN_MARKER, body: withdrawnComment(withdrawn, !adopted) };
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

/** Tells reviewers how each piece of their feedback ended: by a reaction, in its thread, or in one comment. */
export async function answer(
  ports: PullPorts & Ports<'markdown' | 'redactor'>,
  job: Job,
  { issue }: CommitInput,
): Promise<StepEnd> {
  const { records, github, markdown, redactor } = ports;
  for (let ended = NOT_NEEDED; ; ) {
    const { work, repo } = await records.load(issue);
    const due = untoldAnswers(work);
    const pull = work.delivery.pull?.number;
    if (!pull || due.length === 0) return ended;
    const api = github(repo, job);
    const rest: Answered[] = [];
    for (const { answer: given, ...message } of due) {
      const [, kind, number] = /^(comment|inline|review)-(\d+)$/.exec(message.id) ?? [];
      if (kind && given.outcome === 'noted') {
        await react(api, pull, message.id, '+1');
        continue;
      }
      const answered = { ...message, answer: { ...given, reason: await markdown.harmless(given.reason, MAX_ANSWER) } };
      const reply = {
        to: Number(number),
        marker: answersMarker(answered),
        body: redactor.scrub(threadReply(answered)),
      };
      if (kind !== 'inline' || !(await ensureReply(api, pull, reply))) rest.push(answered);
    }
    if (rest.length > 0)
      await ensureComment(api, {
        issue: pull,
        marker: answersMarker(rest[0]),
        body: redactor.scrub(answersComment(rest)),
      });
    ended = await records.endStep(issue, { type: 'answers-posted', ids: due.map(({ id }) => id) });
  }
}
