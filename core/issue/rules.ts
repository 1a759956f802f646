// The rules that take an Issue from its label to a pull request. `decide.ts` has their order.

import { isReadOnly } from '../features.ts';
import { sameName, short } from '../names.ts';
import { NEW_WORK_RANK } from '../queue/state.ts';
import { agentIsGone, type Facts, needsYou, type Priority, queuedFor } from '../rule.ts';
import type { Settings } from '../settings.ts';
import type { Snapshot } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { describeSession } from '../wording/session.ts';
import { isApproved } from './approve.ts';
import { hasStarted } from './participants.ts';
import { approvalOf, type IssueRecord } from './record.ts';
import type { Candidate } from './state.ts';

const LABEL_UNEXPLAINED = 'GitHub does not show yet who added the label. If this lasts, remove it and add it again.';

export function waitForLabel(snapshot: Snapshot, { run, approvals }: IssueRecord): Decision {
  const reason = run.reason ?? approvals.at(-1)?.refused ?? 'Nobody with write access has labelled it.';
  const phase = 'stopped';
  if (snapshot.open && snapshot.labelUnexplained)
    return { step: { name: 'wait', polls: true }, phase, reason: run.reason ?? LABEL_UNEXPLAINED };
  if (run.state === 'unapproved' || !snapshot.open || !isApproved(snapshot) || run.cause === 'pull-closed')
    return { step: { name: 'end' }, phase, reason };
  return run.cause === 'refused' ? needsYou('label', reason) : { step: { name: 'wait' }, phase, reason };
}

export function waitForPerson({ record: { work } }: Facts): Decision | undefined {
  return work.blocker && needsYou(work.blocker.kind, work.blocker.reason);
}

/** Goes before any session, whose commit must build on whatever reached GitHub. */
export function finishPublishing({ record: { work } }: Facts): Decision | undefined {
  return work.change.state === 'publishing' ? publish(work.change.candidate) : undefined;
}

export function waitForDependencies({ snapshot: { dependencies }, record }: Facts): Decision | undefined {
  if (!dependencies?.waitingFor.length || hasStarted(record)) return undefined;
  const reason = dependencies.cycle
    ? `Its dependencies form a cycle: ${dependencies.cycle.join(' waits for ')}. Remove one of them.`
    : `Waits for ${dependencies.waitingFor.join(', ')}.`;
  return {
    step: { name: 'wait', polls: true },
    phase: 'blocked',
    reason,
    ...(dependencies.cycle && { need: 'cycle' }),
  };
}

/** A person's commits are taken in before a session starts, or else once its own commit has passed. */
export function takeInPushedCommits({ snapshot: { pull }, record: { work } }: Facts): Decision | undefined {
  const { head } = work.delivery;
  if (!head) return undefined;
  const isKnown = work.change.cause === 'branch-moved';
  const isDue = work.edits.unpublished ? isKnown && !work.session : isKnown || (pull && pull.headSha !== head.sha);
  const reason = `Taking in new commits on ${work.branch}.`;
  return isDue ? { step: { name: 'sync', sha: head.sha }, phase: 'verifying', reason } : undefined;
}

export function runSession({ record: { run, work }, settings, now, priority }: Facts): Decision | undefined {
  if (!work.session) return undefined;
  const { number, after, gathersUntil = 0 } = work.session;
  if (gathersUntil > now) return queuedFor(gathersUntil - now, 'Gathering the review.');
  if (after && after.notBefore > now)
    return queuedFor(after.notBefore - now, `Trying again shortly. The last session failed: ${after.reason}`);
  const { agent } = run;
  const endpoint = settings.agents[agent]?.endpoint;
  if (!endpoint) return agentIsGone(agent);
  const step = { name: 'session', session: number, ...priority, agent, endpoint, host: work.host } as const;
  return { step, phase: 'working', reason: describeSession(agent, work.session, isReadOnly(work)) };
}

export function priorityOf({ labels }: Snapshot, record: IssueRecord, settings: Settings, now: number): Priority {
  const approval = approvalOf(record);
  const has = (name: string): boolean => labels.some((label) => sameName(label, name));
  const byLabel = has(settings.labels.priority_high) ? 0 : has(settings.labels.priority_low) ? 2 : 1;
  return { rank: (hasStarted(record) ? 0 : NEW_WORK_RANK) + byLabel, since: approval ? Date.parse(approval.at) : now };
}

export function verifyCandidate({ record: { work } }: Facts): Decision | undefined {
  const { change } = work;
  if (change.state !== 'verifying' && change.state !== 'failed-checks') return undefined;
  const { sha } = change.candidate;
  return { step: { name: 'verify', sha }, phase: 'verifying', reason: `Checking ${short(sha)} on a clean checkout.` };
}

export function publishCandidate({ record: { work } }: Facts): Decision | undefined {
  return work.change.state === 'verified' ? publish(work.change.candidate) : undefined;
}

function publish({ sha }: Candidate): Decision {
  return { step: { name: 'publish', sha }, phase: 'verifying', reason: `Publishing ${short(sha)}.` };
}
