import { type ChallengeEvent, challengeHandlers } from './contract/challenge.ts';
import { type OutcomeEvent, outcomeHandlers } from './contract/outcome-feature.ts';
import { type MergeEffectEvent, mergeEffectHandlers } from './graph/after-merge.ts';
import { type GraphEvent, graphHandlers } from './graph/events.ts';
import { acknowledgementHandlers } from './issue/acknowledgements.ts';
import { damageHandlers } from './issue/damage.ts';
import { descriptionHandlers } from './issue/description.ts';
import type { MainEvent } from './issue/events.ts';
import type { Handler, Handlers } from './issue/handler.ts';
import { intakeHandlers } from './issue/intake.ts';
import { publishHandlers } from './issue/publishing.ts';
import { pullHandlers } from './issue/pull-events.ts';
import type { IssueRecord } from './issue/record.ts';
import { sessionHandlers } from './issue/session-events.ts';
import { spendHandlers } from './issue/spend.ts';
import { syncHandlers } from './issue/syncing.ts';
import { verifyHandlers } from './issue/verification.ts';
import { type PlanEvent, planHandlers } from './plan/events.ts';
import type { Settings } from './settings.ts';

export type IssueEvent = MainEvent | PlanEvent | GraphEvent | MergeEffectEvent | ChallengeEvent | OutcomeEvent;

/** Why the event was not applied. */
export type Stale = { stale: string };

const HANDLERS: Handlers<IssueEvent> = {
  ...intakeHandlers,
  ...sessionHandlers,
  ...spendHandlers,
  ...verifyHandlers,
  ...publishHandlers,
  ...syncHandlers,
  ...pullHandlers,
  ...descriptionHandlers,
  ...acknowledgementHandlers,
  ...damageHandlers,
  ...planHandlers,
  ...graphHandlers,
  ...mergeEffectHandlers,
  ...challengeHandlers,
  ...outcomeHandlers,
};

/** The record after the event. This is the only writer of a record, and it changes none of its arguments. */
export function apply(before: IssueRecord, event: IssueEvent, settings: Settings, now: number): IssueRecord | Stale {
  const record = structuredClone(before);
  const stale = (HANDLERS[event.type] as Handler<IssueEvent>)(event, { record, settings, now });
  return stale === undefined ? record : { stale };
}
