import type { Labels } from './settings.ts';

/** An Issue. The id survives a rename; `repo` is the name under which the Issue was first heard of. */
export interface IssueRef {
  repoId: number;
  repo: string;
  number: number;
}

export type IssueKey = Pick<IssueRef, 'repoId' | 'number'>;

export const PLAN_LABEL = 'plan-first';

export const TASK_QUEUE = 'control';
export const VERIFY_QUEUE = 'control-verify';
export const SCHEDULER_ID = 'scheduler';
export const DISCOVERY_ID = 'discovery';
export const POLLING_ID = 'polling';

export function hostQueue(host: string): string {
  return `control-host-${host}`;
}

export function receiverQueue(receiver: string): string {
  return `control-notify-${receiver}`;
}

export function noticeId({ receiver, event }: { receiver: string; event: { id: string } }): string {
  return `notify-${receiver}-${event.id}`;
}

export function issueId({ repoId, number }: IssueKey): string {
  return `issue-${repoId}-${number}`;
}

export function parseIssueId(id: string): IssueKey | undefined {
  const [, repoId, number] = /^issue-(\d+)-(\d+)$/.exec(id) ?? [];
  return repoId ? { repoId: Number(repoId), number: Number(number) } : undefined;
}

export function sessionId(issue: IssueKey, session: number): string {
  return `${issueId(issue)}-session-${session}`;
}

export function graphId(issue: IssueKey): string {
  return `${issueId(issue)}-graph`;
}

export function workspaceName(issue: IssueKey, round: number, node?: string): string {
  return [issueId(issue), round, ...(node ? [node] : [])].join('.');
}

export function issueName({ repo, number }: Pick<IssueRef, 'repo' | 'number'>): string {
  return `${repo}#${number}`;
}

export function branchName(issueNumber: number, round: number): string {
  return round === 1 ? `control/issue-${issueNumber}` : `control/issue-${issueNumber}-${round}`;
}

export function issueOfBranch(branch: string): number | undefined {
  const [, number] = /^control\/issue-(\d+)(?:-\d+)?$/.exec(branch) ?? [];
  return number ? Number(number) : undefined;
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** The NAME of `agent:NAME`. */
export function agentOfLabel(label: string, { trigger }: Labels): string | undefined {
  const prefix = `${trigger}:`;
  return sameName(label.slice(0, prefix.length), prefix) ? label.slice(prefix.length).trim().toLowerCase() : undefined;
}

export function isTrigger(label: string, labels: Labels): boolean {
  return sameName(label, labels.trigger) || agentOfLabel(label, labels) !== undefined;
}

export function short(sha: string): string {
  return sha.slice(0, 7);
}
