import { needsSession } from '../issue/conversation.ts';
import type { AttemptId, Unfinished } from '../issue/events.ts';
import { type Handlers, on } from '../issue/handler.ts';
import type { IssueRecord } from '../issue/record.ts';
import { finishRun } from '../issue/run.ts';
import {
  causeOfUnseen,
  closeSession,
  coordinatorsSession,
  ofOpenSession,
  openSession,
  retryAfterFailure,
} from '../issue/sessions.ts';
import type { Blocker } from '../issue/state.ts';
import { mayYetPlan, startDrafting } from './policy.ts';
import type { Plan } from './state.ts';

export type PlanEvent =
  /** The policy asks for a plan. `sha` is the commit that has turned out to need one. */
  | { type: 'plan-required'; sha?: string }
  | ({ attempt: AttemptId; seen: string[] } & Planned)
  | { type: 'plan-review-began'; result: number; agent: string; base: string }
  | { type: 'plan-review-ended'; attempt: AttemptId; end: { kind: 'reviewed' } | Unfinished }
  | { type: 'plan-blocked'; result: number; blocker: Blocker }
  | { type: 'plan-posted'; result: number; comment: number }
  | { type: 'answer-posted'; result: number };

/** How a session ends with no commit, and with nothing wrong. */
export type Planned = { type: 'plan-drafted'; paths: string[] } | { type: 'answer-given' };

function drafted(
  { work: { plan } }: IssueRecord,
  { result }: { result: number },
): (Plan & { state: 'drafted' }) | false {
  return plan?.state === 'drafted' && plan.result === result && plan;
}

export function cannotChallengePlan(why: string): Blocker {
  return { kind: 'provider', reason: `The independent challenge of the plan could not be made. ${why}` };
}

function endSession(record: IssueRecord, seen: string[]): void {
  const { work } = record;
  closeSession(work, seen);
  work.change = { state: 'none' };
  if (needsSession(work)) openSession(record, work, causeOfUnseen(work));
}

export const planHandlers: Handlers<PlanEvent> = {
  'plan-required': on(
    ({ work }) => !work.plan && mayYetPlan(work) && work,
    (work, { sha }, { record }) => {
      // Without a commit, the open session has not begun its turn.
      if (sha) startDrafting(record);
      else work.plan = { state: 'drafting' };
    },
  ),

  'plan-drafted': on(coordinatorsSession, (work, { attempt, seen, paths }, { record }) => {
    work.plan = { state: 'drafted', version: (work.plan?.version ?? 0) + 1, result: attempt.number, paths };
    endSession(record, seen);
  }),

  'answer-given': on(coordinatorsSession, (work, { attempt, seen }, { record }) => {
    work.answer = { result: attempt.number };
    endSession(record, seen);
  }),

  'plan-review-began': on(drafted, (plan, { agent, base }, { record }) => {
    if (plan.review) return;
    plan.review = {
      agent,
      messages: [],
      repairs: 0,
      failures: 0,
      startingCommit: { attempt: record.lastAttempt, base },
    };
    openSession(record, plan.review, 'task');
  }),

  'plan-review-ended': on(
    (record, { attempt }) => ofOpenSession(record, record.work.plan?.review, attempt),
    (review, { attempt, end }, context) => {
      const { work } = context.record;
      if (end.kind === 'reviewed') Object.assign(review, { result: attempt.number, session: undefined });
      else if (end.kind !== 'failed') work.blocker = end.blocker;
      else if (retryAfterFailure(context, review, end)) {
        work.blocker = cannotChallengePlan(`${review.agent} failed: ${end.reason}`);
        delete work.plan?.review;
      }
      if (end.kind === 'halted') openSession(context.record, review, 'retry');
    },
  ),

  'plan-blocked': on(drafted, (_, { blocker }, { record }) => (record.work.blocker = blocker)),

  'plan-posted': on(drafted, ({ version, result, paths, review }, { comment }, { record }) => {
    const challenge = review?.result === undefined ? undefined : { by: review.agent, result: review.result };
    record.work.plan = { state: 'proposed', version, result, paths, comment, challenge };
  }),

  'answer-posted': on(
    ({ work: { answer } }, { result }) => answer?.result === result && answer,
    (answer, _, { record }) => {
      const { plan, session } = record.work;
      // An answer about the plan leaves that waiting.
      if (session || plan?.state === 'drafted' || plan?.state === 'proposed') delete record.work.answer;
      else {
        answer.isPosted = true;
        finishRun(record, 'answered', 'The agent has answered in a comment. Nothing had to be changed.');
      }
    },
  ),
};
