import type { OpenSession } from './issue/conversation.ts';
import type { ActiveRecord, IssueRecord } from './issue/record.ts';
import type { Need } from './needs.ts';
import type { Settings } from './settings.ts';
import type { Snapshot } from './snapshot.ts';
import type { Decision, SessionStep, Step } from './step.ts';

export interface Facts<Record extends IssueRecord = ActiveRecord> {
  snapshot: Snapshot;
  record: Record;
  settings: Settings;
  now: number;
  /** What decides its sessions' place in the queue. */
  priority: Priority;
}

export type Priority = Pick<SessionStep, 'rank' | 'since'>;

/** Returns nothing when it has no objection and nothing to do. */
export type Rule<Given> = (facts: Given) => Decision | undefined;

export function firstDecision<Given>(rules: Rule<Given>[], facts: Given): Decision | undefined {
  for (const rule of rules) {
    const decision = rule(facts);
    if (decision) return decision;
  }
  return undefined;
}

/** Unless it comes from the record's blocker, this is decided again on each pass, and ends with its cause. */
export function needsYou(need: Need, reason: string, step: Step = { name: 'wait' }): Decision {
  return { step, phase: 'needs-you', reason, need };
}

export function queuedFor(forMs: number, reason: string): Decision {
  return { step: { name: 'wait', forMs }, phase: 'queued', reason };
}

/** A reviewing agent's session, once the backoff after its last failure is over. */
export function runReview(
  { settings, now, priority }: Facts,
  { session, ...reviewer }: Pick<SessionStep, 'node' | 'agent' | 'host'> & { session: OpenSession },
  reasons: { retrying: string; working: string },
): Decision {
  const forMs = (session.after?.notBefore ?? 0) - now;
  if (forMs > 0) return queuedFor(forMs, reasons.retrying);
  const endpoint = settings.agents[reviewer.agent]?.endpoint ?? '';
  return {
    step: { name: 'session', session: session.number, ...reviewer, endpoint, ...priority },
    phase: 'working',
    reason: reasons.working,
  };
}

export function agentIsGone(agent: string): Decision {
  return needsYou('provider', `The agent "${agent}" is no longer in the operator's configuration.`, {
    name: 'wait',
    polls: true,
  });
}
