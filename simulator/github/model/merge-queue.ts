import { HttpError } from './errors.ts';
import { emitChange } from './events.ts';
import { mergeState, unmetRules } from './mergeability.ts';
import { queueMethod } from './rules.ts';
import { branchTip, type GitHub, pullsOf, recordWrite } from './state.ts';
import type { Account, Pull, Repository } from './types.ts';

export type DequeueReason =
  'MANUAL' | 'MERGE' | 'MERGE_CONFLICT' | 'CI_FAILURE' | 'CI_TIMEOUT' | 'UNKNOWN_REMOVAL_REASON';

/** The queue of one branch, next to merge first. */
export function queueOf(repo: Repository, branch: string): Pull[] {
  return pullsOf(repo)
    .filter(({ pull }) => pull.base === branch && pull.queueEntry)
    .sort((a, b) => (a.pull.queueEntry?.id ?? 0) - (b.pull.queueEntry?.id ?? 0));
}

async function whyRefused(gh: GitHub, issue: Pull, expectedHead: string): Promise<string | undefined> {
  const { repo, pull } = issue;
  if (!queueMethod(repo, pull.base)) return `No merge queue is enabled for ${pull.base}`;
  if (issue.state === 'closed') return 'Pull request is closed';
  if (pull.queueEntry) return 'Pull request is already in the queue';
  if (expectedHead !== pull.headSha || branchTip(repo, pull.head) !== pull.headSha) return 'Head branch was modified';
  const state = await mergeState(gh, issue);
  if (['unknown', 'dirty', 'draft'].includes(state)) return `Pull request is not mergeable: its state is ${state}`;
  return (await unmetRules(gh, issue))[0];
}

/** Not even an admin joins the queue with a rule unmet. */
export async function enqueue(
  gh: GitHub,
  issue: Pull,
  actor: Account,
  expectedHead = issue.pull.headSha,
): Promise<void> {
  const { repo, number, pull } = issue;
  const message = await whyRefused(gh, issue, expectedHead);
  if (message) throw new HttpError(422, message);
  pull.queueEntry = { id: gh.nextId() };
  recordWrite(gh, repo, actor, { kind: 'pull.enqueued', number, sha: pull.headSha });
  await emitChange(gh, issue, actor, { action: 'enqueued' });
}

/** Does nothing to a pull request that is not queued. */
export async function leaveQueue(gh: GitHub, issue: Pull, actor: Account, reason: DequeueReason): Promise<void> {
  if (!issue.pull.queueEntry) return;
  issue.pull.queueEntry = undefined;
  recordWrite(gh, issue.repo, actor, { kind: 'pull.dequeued', number: issue.number, name: reason });
  await emitChange(gh, issue, actor, { action: 'dequeued', reason });
}
