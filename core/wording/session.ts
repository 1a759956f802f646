import type { OpenSession, SessionCause } from '../issue/conversation.ts';

const DOING: Record<SessionCause, string> = {
  task: 'is working on the Issue',
  message: 'is working on a message',
  feedback: 'is working on the review',
  ci: 'is repairing a failure in CI',
  conflict: 'is resolving conflicts',
  repair: 'is repairing a change that did not pass',
  evidence: 'is looking again at what its tests prove',
  failure: 'is continuing after a failed session',
  retry: 'is continuing its work',
  plan: 'is drafting an outcome plan',
  approved: 'is carrying out its plan',
  accept: "is judging the nodes' reports",
  graph: 'is deciding what to do about the nodes that failed',
};

/** What the coordinator is doing. */
export function describeSession(agent: string, { cause, after, settingUp }: OpenSession, isPlanning = false): string {
  if (settingUp) return `Set-up is running: ${settingUp}`;
  return `${agent} ${isPlanning ? 'is working on a plan' : DOING[cause]}${after ? `: ${after.reason}` : '.'}`;
}
