import { askObserver, runChallenger } from './contract/rules.ts';
import { runnableNodes } from './graph/advance.ts';
import { followGraph } from './graph/rules.ts';
import { sameName, short } from './names.ts';
import { followPull } from './pull/follow.ts';
import { afterMerge, awaitsReadback } from './pull/receipt.ts';
import { closeReplacedPull, keepWithdrawnOut, replayOnBase, warnOnPull } from './pull/withdrawal-rules.ts';
import { NEW_WORK_RANK } from './queue/state.ts';
import { untoldAnswers } from './record/feedback.ts';
import type { SessionCause } from './record/lane.ts';
import { isApproved } from './record/observe.ts';
import { approvalOf, type IssueRecord, isLive } from './record/record.ts';
import { spendOf } from './record/spend.ts';
import type { Work } from './record/work.ts';
import type { Labels, Settings } from './settings.ts';
import type { Gone, Snapshot } from './snapshot.ts';
import { type Decision, type Facts, firstOf, type SessionStep } from './step.ts';

const RULES = [
  closeReplacedPull,
  warnOnPull,
  answerReviewers,
  waitForPerson,
  finishPublishing,
  waitForBlockers,
  planGraph,
  runGraph,
  followBranch,
  replayOnBase,
  runSession,
  keepWithdrawnOut,
  verifyCandidate,
  publishCandidate,
  (facts: Facts) => runChallenger(facts, turnOf(facts)),
];

/** The one next step for an Issue, from a record that has observed this snapshot. */
export function decide(snapshot: Snapshot | Gone, record: IssueRecord, settings: Settings, now: number): Decision {
  if ('gone' in snapshot) return { step: { name: 'end' }, phase: 'stopped', reason: snapshot.gone };
  const observing = !awaitsReadback(record) && !isLive(record) && askObserver(record);
  if (observing) return observing;
  if (awaitsReadback(record) || record.run?.end?.kind === 'merged') return afterMerge(snapshot, record);
  const withdrawal = leaveMergeQueue(record);
  if (withdrawal) return withdrawal;
  if (!isLive(record)) return withoutRun(snapshot, record);
  const facts = { snapshot, record, settings, now };
  return firstOf(RULES, facts) ?? followPull(facts);
}

/** The queue would merge it whatever Control has learnt since. */
function leaveMergeQueue(record: IssueRecord): Decision | undefined {
  const { work } = record;
  if (
    !work?.head ||
    !(work.head.queued || work.head.enqueuing) ||
    work.pull?.state !== 'open' ||
    (isLive(record) && !work.session && !work.hold && !work.withdrawn)
  )
    return undefined;
  const reason = `Taking pull request ${work.pull.number} out of the merge queue.`;
  return { step: { name: 'dequeue', sha: work.head.sha }, phase: 'merging', reason };
}

function withoutRun(snapshot: Snapshot, { run, approvals }: IssueRecord): Decision {
  const end = run?.end;
  const reason = end?.reason ?? approvals.at(-1)?.refused ?? 'Nobody with write access has labelled it.';
  const phase = 'stopped';
  if (snapshot.open && snapshot.labelUnexplained) return { step: { name: 'wait', polls: true }, phase, reason };
  if (!end || !snapshot.open || !isApproved(snapshot) || end.kind === 'pull-closed') {
    return { step: { name: 'end' }, phase, reason };
  }
  return { step: { name: 'wait' }, phase: end.kind === 'refused' ? 'needs-you' : 'stopped', reason };
}

function answerReviewers({ record: { work } }: Facts): Decision | undefined {
  if (!work.head || !work.pull || untoldAnswers(work).length === 0) return undefined;
  return { step: { name: 'answer', sha: work.head.sha }, phase: 'verifying', reason: 'Answering the review.' };
}

function waitForPerson({ record: { work } }: Facts): Decision | undefined {
  return work.hold && { step: { name: 'wait' }, phase: 'needs-you', reason: work.hold.reason };
}

/** Goes before any session, whose commit must build on whatever reached GitHub. */
function finishPublishing({ record: { work } }: Facts): Decision | undefined {
  return work.publishing ? publish(work.publishing) : undefined;
}

function waitForBlockers({ snapshot: { dependencies }, record }: Facts): Decision | undefined {
  if (!dependencies?.waitingFor.length || hasStarted(record)) return undefined;
  const step = { name: 'wait', polls: true } as const;
  if (!dependencies.cycle)
    return { step, phase: 'blocked', reason: `Waits for ${dependencies.waitingFor.join(', ')}.` };
  const reason = `Its dependencies form a cycle: ${dependencies.cycle.join(' waits for ')}. Remove one of them.`;
  return { step, phase: 'blocked', reason };
}

function planGraph({ record: { work } }: Facts): Decision | undefined {
  return work.planning ? { step: { name: 'plan' }, phase: 'queued', reason: "Reading the Issue's graph." } : undefined;
}

function runGraph(facts: Facts): Decision | undefined {
  const { work } = facts.record;
  const gone = runnableNodes(work).find(({ spec }) => !Object.hasOwn(facts.settings.agents, spec.agent));
  return gone ? agentIsGone(gone.spec.agent) : followGraph(work, { name: 'graph', ...turnOf(facts) });
}

function agentIsGone(agent: string): Decision {
  const reason = `The agent "${agent}" is no longer in the operator's configuration.`;
  return { step: { name: 'wait', polls: true }, phase: 'needs-you', reason };
}

/** What decides its place in the queue. */
function turnOf({ snapshot, record, settings, now }: Facts): Pick<SessionStep, 'rank' | 'since'> {
  const approval = approvalOf(record);
  const since = approval ? Date.parse(approval.at) : now;
  return { rank: rankOf(hasStarted(record), snapshot.labels, settings.labels), since };
}

/** A person's commits are taken in before a session starts, or else once its own commit has passed. */
function followBranch({ snapshot: { pull }, record: { work } }: Facts): Decision | undefined {
  if (!work.head) return undefined;
  const hasMoved = work.unpublished
    ? work.overtaken && !work.session
    : work.overtaken || (pull && pull.headSha !== work.head.sha);
  if (!hasMoved) return undefined;
  return {
    step: { name: 'sync', sha: work.head.sha },
    phase: 'verifying',
    reason: `Taking in new commits on ${work.branch}.`,
  };
}

const DOING: Record<SessionCause, string> = {
  task: 'is working on the Issue',
  message: 'is working on a message',
  feedback: 'is working on the review',
  ci: 'is repairing a failure in CI',
  conflict: 'is resolving conflicts',
  repair: 'is repairing a change that did not pass',
  failure: 'is continuing after a failed session',
  retry: 'is continuing its work',
  plan: 'is drafting an outcome plan',
  graph: 'is deciding what to do about the nodes that failed',
};

function runSession(facts: Facts): Decision | undefined {
  const { record, settings, now } = facts;
  const { run, work } = record;
  if (!work.session) return undefined;
  const { number, cause, after, gathersUntil = 0 } = work.session;
  if (gathersUntil > now) {
    return { step: { name: 'wait', forMs: gathersUntil - now }, phase: 'queued', reason: 'Gathering the review.' };
  }
  if (after && after.notBefore > now) {
    const step = { name: 'wait', forMs: after.notBefore - now } as const;
    return { step, phase: 'queued', reason: `Trying again shortly. The last session failed: ${after.reason}` };
  }
  const agent = settings.agents[run.agent];
  if (!agent) return agentIsGone(run.agent);
  const step: SessionStep = {
    name: 'session',
    session: number,
    ...turnOf(facts),
    agent: run.agent,
    endpoint: agent.endpoint,
    host: work.host,
  };
  const { settingUp } = work.session;
  const doing = `${run.agent} ${DOING[cause]}${after ? `: ${after.reason}` : '.'}`;
  const reason = settingUp ? `Set-up is running: ${settingUp}` : doing;
  return { step, phase: 'working', reason };
}

/** Whether an agent has worked on this round. */
export function hasStarted(record: IssueRecord): boolean {
  const { work } = record;
  if (work?.graph?.nodes.some(({ fence }) => fence)) return true;
  return (work?.checkpoint ?? work?.head) !== undefined || spendOf(record, work?.session?.number) !== undefined;
}

function rankOf(started: boolean, labels: string[], names: Labels): number {
  const has = (name: string): boolean => labels.some((label) => sameName(label, name));
  const priority = has(names.priority_high) ? 0 : has(names.priority_low) ? 2 : 1;
  return (started ? 0 : NEW_WORK_RANK) + priority;
}

function verifyCandidate({ record: { work } }: Facts): Decision | undefined {
  const sha = work.candidate?.sha;
  if (!sha || isVerified(work, sha)) return undefined;
  return { step: { name: 'verify', sha }, phase: 'verifying', reason: `Checking ${short(sha)} on a clean checkout.` };
}

export function isVerified({ verdict }: Work, sha: string): boolean {
  return verdict?.sha === sha && verdict.passed;
}

function publishCandidate({ record: { work } }: Facts): Decision | undefined {
  const sha = work.candidate?.sha;
  return sha && work.published?.sha !== sha ? publish(sha) : undefined;
}

function publish(sha: string): Decision {
  return { step: { name: 'publish', sha }, phase: 'verifying', reason: `Publishing ${short(sha)}.` };
}
