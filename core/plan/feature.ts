// Plan first: a read-only session drafts a plan, and nothing is written until a person has approved it. Also the other
// way in which a session can end with no change, an answer.

import { parseCommand } from '../commands.ts';
import type { Approver } from '../issue/action.ts';
import { unblock } from '../issue/blockers.ts';
import { needsSession } from '../issue/conversation.ts';
import type { Feature } from '../issue/feature.ts';
import { type IssueRecord, isActive } from '../issue/record.ts';
import { type Role, roleId } from '../issue/role.ts';
import { openSession } from '../issue/sessions.ts';
import { budgetBlocker } from '../issue/spend.ts';
import { PLAN_LABEL, sameName } from '../names.ts';
import { type Facts, needsYou, runReview } from '../rule.ts';
import type { Decision } from '../step.ts';
import { mayYetPlan, startDrafting } from './policy.ts';
import { isPlanning } from './state.ts';

const REVIEWER: Role = { kind: 'plan-challenger' };
const NOT_POSTED = 'The plan is drafted, and nothing is written until it is posted and approved.';
const TO_APPROVE =
  'The plan waits for a person: someone with write access can comment /control approve plan to start the work, or reply to have it revised.';

export const plans: Feature = {
  participants({ plan, blocker, session }) {
    const review = plan?.review;
    if (!review) return [];
    const { agent, attempt } = review;
    return [
      {
        role: REVIEWER,
        conversation: review,
        agent,
        attempt,
        mayRun: !blocker && !session,
        needsWorkspace: review.session !== undefined,
      },
    ];
  },

  isReadOnly: isPlanning,
  actions(record) {
    const { plan, session } = record.work;
    const isDue = isActive(record) && plan?.state === 'proposed' && !session && !needsSession(record.work);
    return isDue ? [{ name: 'approve', what: 'plan', subject: 'plan', revision: plan.version }] : [];
  },
  awaitsPerson: ({ plan }) =>
    plan?.state === 'proposed' ? TO_APPROVE : plan?.state === 'drafted' ? NOT_POSTED : undefined,
  pathsToKeepTo: ({ plan }) =>
    plan?.state === 'approved' && plan.paths.length > 0
      ? { name: 'the approved plan', patterns: plan.paths }
      : undefined,

  // The plan may be on GitHub already, and the record be about to say so.
  delaysComment({ plan, session, blocker }, { body }) {
    const command = parseCommand(body);
    return plan?.state === 'drafted' && !plan.review?.session && !session && !blocker && command?.name === 'approve';
  },

  onApproved(record, { task, isNewText }) {
    const { work } = record;
    if (work.plan && isNewText && mayYetPlan({ ...work, graph: undefined })) {
      // It was drawn for the old text, under the old approval.
      if (!work.graph?.integrated) for (const field of ['graph', 'mode'] as const) delete work[field];
      startDrafting(record);
    }
    if (!work.answer?.isPosted) return;
    delete work.answer;
    if (!task) openSession(record, work, 'message');
  },

  onApproveCommand(record, subject, approver) {
    const { work } = record;
    const isNodes = !isPlanning(work) && work.graph?.nodes.some(({ spec }) => spec.id === subject);
    return subject === 'plan' && !isNodes ? approvePlan(record, approver) : undefined;
  },

  onObserved({ record, settings }, snapshot) {
    const { work } = record;
    const labels = snapshot.vouchedLabels ?? snapshot.labels;
    work.labels = work.delivery.head ? undefined : labels;
    if (!work.plan && mayYetPlan(work) && labels.some((label) => sameName(label, PLAN_LABEL))) startDrafting(record);
    const { plan, session } = work;
    const review = plan?.review;
    if (!review?.session || session) return;
    if (Object.hasOwn(settings.agents, review.agent))
      work.blocker ??= budgetBlocker(record, review.session.number, settings);
    else delete plan?.review;
  },

  onExpired({ plan, delivery }, after) {
    if (plan?.state === 'approved' && delivery.head) after.plan = plan;
  },

  rules: { beforeSession: [postAnswer, proposePlan], afterRun: [reportAnswer] },
};

/** Returns why not. */
function approvePlan(record: IssueRecord, { by, bot, comment, version: read }: Approver): string | undefined {
  const { work } = record;
  const { plan } = work;
  if (!plan) return 'There is no plan to approve.';
  if (plan.state === 'approved') return undefined;
  if (bot) return `${by} is a bot, and only a person's approval counts.`;
  if (plan.state !== 'proposed' || work.session || needsSession(work))
    return `The plan is being ${plan.version ? 'revised' : 'drafted'}. Approve it once Control has posted it, or has answered.`;
  if (comment === undefined ? read !== plan.version : comment < plan.comment)
    return `Version ${plan.version} of the plan was posted after that ${comment ? 'comment' : 'approval'}. Read it, and approve again.`;
  const { version, result, paths } = plan;
  work.plan = { state: 'approved', version, result, paths, by };
  openSession(record, work, 'approved');
  // The approval settles what the agent asked about the plan.
  unblock(work, 'reply');
  return undefined;
}

function postAnswer({ record: { work } }: Facts): Decision | undefined {
  return work.answer && { step: { name: 'postAnswer' }, phase: 'verifying', reason: "Posting the agent's answer." };
}

function proposePlan(facts: Facts): Decision | undefined {
  const { work } = facts.record;
  const { plan } = work;
  if (work.session || !plan || plan.state === 'approved') return undefined;
  if (plan.state === 'drafting')
    return needsYou('no-plan', 'The agent has drafted no plan. Use /control tell to have it go on.');
  if (plan.state === 'proposed') return needsYou('plan', TO_APPROVE);
  const { session, agent = '', host } = plan.review ?? {};
  if (!session) return { step: { name: 'postPlan' }, phase: 'verifying', reason: 'Posting the plan.' };
  const review = { node: roleId(REVIEWER), session, agent, host };
  return runReview(facts, review, {
    retrying: 'Trying the review of the plan again shortly.',
    working: `${agent} is making an independent challenge of the plan: a second opinion.`,
  });
}

function reportAnswer({ record: { run } }: Facts<IssueRecord>): Decision | undefined {
  return run.cause === 'answered' ? { step: { name: 'end' }, phase: 'done', reason: run.reason } : undefined;
}
