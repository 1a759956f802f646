// A change is routine or material, which is its route. A material one needs an outcome plan, and evidence afterwards.

import { needsSession } from '../issue/conversation.ts';
import type { AttemptId } from '../issue/events.ts';
import type { Feature } from '../issue/feature.ts';
import { always, type Context, type Handlers, on } from '../issue/handler.ts';
import { approvalOf, hasWork } from '../issue/record.ts';
import { coordinatorsSession, openSession } from '../issue/sessions.ts';
import type { Reproduction } from '../issue/state.ts';
import { awaitingVerdict } from '../issue/verification.ts';
import type { ProviderReceipt } from '../providers/call.ts';
import type { Snapshot } from '../snapshot.ts';
import { oneLine } from '../wording/text.ts';
import { isChallengeOwed } from './challenge.ts';
import { type Deferred, type Evidence, ensureOutcome, type Intent, lastDelivered, outcomeOf } from './outcome.ts';
import {
  addEvidence,
  commandOutcome,
  defer,
  type OutcomeCommand,
  readOutcomeCommands,
  recordPlan,
  type Speaker,
} from './outcome-commands.ts';
import { projectRoute } from './route.ts';
import { askObserver, lacksPlan, reportNoEvidence, requirePersonsApproval, requirePlan } from './rules.ts';

const KEPT_RECEIPTS = 30;
const BECAME_MATERIAL = "It became material while it was in the merge queue, so it now needs a person's approval.";

export type OutcomeEvent =
  | { type: 'intent-stated'; attempt: AttemptId; intent: Intent & { deferred?: Deferred[] } }
  | { type: 'reproduction-run'; sha: string; prevention: Reproduction }
  | { type: 'outcome-commanded'; command: OutcomeCommand; speaker: Speaker }
  /** A provider has answered the question with this id, or `answer` says why it has not. */
  | { type: 'evidence-observed'; id: string; answer: Evidence | string }
  | { type: 'provider-called'; receipt: ProviderReceipt };

export const outcomeHandlers: Handlers<OutcomeEvent> = {
  // What the coordinator leaves out in a later session stays as it said before.
  'intent-stated': on(coordinatorsSession, (_, { intent: { deferred = [], ...intent } }, { record }) => {
    if (Object.keys(intent).length > 0) Object.assign(ensureOutcome(record).intent, intent);
    for (const each of deferred) defer(record, each);
  }),
  'reproduction-run': on(awaitingVerdict, (_, { prevention }, { record }) => {
    ensureOutcome(record).prevention = prevention;
  }),
  'outcome-commanded': ({ command, speaker }, { record }) =>
    hasWork(record) ? commandOutcome(record, command, speaker) : 'No run has been started on it.',
  'evidence-observed': on(
    (record, { id }) => lastDelivered(record)?.asked?.id === id && lastDelivered(record),
    (outcome, { answer }) => {
      delete outcome.asked;
      if (typeof answer === 'string') outcome.handoff = answer;
      else addEvidence(outcome, answer);
    },
  ),
  'provider-called': on(always, (record, { receipt }) => {
    record.providerCalls = [...record.providerCalls, receipt].slice(-KEPT_RECEIPTS);
  }),
};

export const outcomes: Feature = {
  refuseText({ plan }) {
    if (!plan || !('problems' in plan)) return undefined;
    return `Its outcome plan is not valid: ${oneLine(plan.problems.join('; '), 800)}`;
  },
  // A block that has not changed since it was last approved does not undo a later revision.
  onApproved(record, { text: { plan }, labeling: { by, at } }) {
    if (!plan || 'problems' in plan) return;
    const known = outcomeOf(record)?.plans.findLast(({ from }) => from === 'issue');
    if (JSON.stringify({ ...known, ...plan.value }) !== JSON.stringify(known))
      recordPlan(record, { ...plan.value, by, at, from: 'issue' });
  },
  onComments: readOutcomeCommands,
  onRetry: (work) => delete work.outcomePlanAsked,
  onObserved: followRoute,
  onNewBranch(record) {
    const outcome = outcomeOf(record);
    if (outcome) outcome.round += 1;
  },
  onSigned(record, sha, signed) {
    const { prevention } = outcomeOf(record) ?? {};
    if (prevention?.headSha === sha) prevention.headSha = signed;
  },

  onMerged({ record, now }, { closedAt, headSha }) {
    ensureOutcome(record).delivered = { at: closedAt ?? new Date(now).toISOString(), headSha };
  },
  onExpired: ({ route }, after) => (after.route = route),
  rules: { afterCi: [requirePlan], beforeMerge: [requirePersonsApproval], afterRun: [askObserver, reportNoEvidence] },
};

/** Works out the route from the newest facts, and sees that a material change gets its outcome plan. */
function followRoute({ record, now }: Context, snapshot: Snapshot): void {
  const { work } = record;
  const { change, delivery } = work;
  const verdict = change.verdict?.passed ? change.verdict : delivery.verdict;
  if (!verdict) return;
  const policy = snapshot.about && 'route' in snapshot.about.policy ? snapshot.about.policy : undefined;
  const wasRoutine = work.route?.name === 'routine';
  const labels = snapshot.vouchedLabels ?? snapshot.labels;
  work.route = projectRoute(labels, verdict.measure?.facts, policy?.route ?? verdict.measure?.rules);
  if (work.route.name === 'material' && wasRoutine && delivery.head?.mergeQueue)
    work.blocker ??= { kind: 'refused', reason: BECAME_MATERIAL };

  if (!lacksPlan(record)) return;
  const draft = outcomeOf(record)?.intent.draft;
  const owner = approvalOf(record)?.by ?? '';
  const at = new Date(now).toISOString();
  if (draft)
    recordPlan(record, { version: 2, terms: { ...draft, owner }, by: 'the coordinator', at, from: 'coordinator' });

  // After the challenge, so that one session can answer both.
  const isIdle = !work.session && !work.blocker && !work.edits.unpublished && !needsSession(work);
  const isDue = policy && !isChallengeOwed(work, policy.challenge) && delivery.verdict?.sha === snapshot.pull?.headSha;
  if (draft || work.outcomePlanAsked || !isIdle || !isDue) return;
  work.outcomePlanAsked = true;
  openSession(record, work, 'plan');
}
