import type { AttemptId } from '../issue/events.ts';
import { always, type Handlers, on } from '../issue/handler.ts';
import { hasWork } from '../issue/record.ts';
import { coordinatorsSession } from '../issue/sessions.ts';
import { awaitingVerdict } from '../issue/verification.ts';
import type { ProviderReceipt } from '../providers/call.ts';
import { type Deferred, type Evidence, ensureOutcome, type Intent, lastDelivered, type Prevention } from './outcome.ts';
import { addEvidence, commandOutcome, defer, type OutcomeCommand, type Speaker } from './outcome-commands.ts';

const KEPT_RECEIPTS = 30;

export type OutcomeEvent =
  | { type: 'intent-stated'; attempt: AttemptId; intent: Intent & { deferred?: Deferred[] } }
  | { type: 'reproduction-run'; sha: string; prevention: Prevention }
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
