import { mergeCommits, replay } from '../../adapters/git/merge.ts';
import { replayChange } from '../../adapters/git/replay.ts';
import type { SyncResult } from '../../core/issue/events.ts';
import { baseOf, isActive } from '../../core/issue/record.ts';
import { dueForSync } from '../../core/issue/syncing.ts';
import { short } from '../../core/names.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { defuse } from '../../core/wording/markdown.ts';
import { branchMovedNote } from '../../core/wording/notes.ts';
import { stageCandidate } from '../candidate.ts';
import type { Job } from '../job.ts';
import { openOrigin, withGit } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { closeReplaced, warnOfWithdrawal } from './comments.ts';
import { commitMerged, fetchTip, type Moved, replayWork, type SyncContext, withNote } from './replay.ts';
import { traceHead } from './withdrawal.ts';

type SyncPorts = Ports<'config' | 'records' | 'store' | 'github' | 'host' | 'mirrors'>;

/**
 * Takes in what people have pushed, merges the base in, or replays the work on it. Git does what it can; conflicts are
 * left to a session.
 */
export async function sync(ports: SyncPorts, job: Job, { issue, sha, aim }: CommitInput): Promise<StepEnd> {
  if (aim === 'warn') return warnOfWithdrawal(ports, job, issue);
  if (aim === 'close') return closeReplaced(ports, job, issue);
  const record = await ports.records.load(issue);
  const step = { sha, isReplay: aim === 'replay', lastAttempt: record.lastAttempt };
  if (!dueForSync(record, step) || !isActive(record)) return NOT_NEEDED;
  const { branch, delivery } = record.work;
  const { head } = delivery;
  const { repo, remote } = await openOrigin(ports, job, record);
  const { defaultBranch } = repo;
  const base = baseOf(record.work, defaultBranch);

  const result = await withGit(ports, record, remote, async (git): Promise<SyncResult> => {
    const ctx = { ...git, base, defaultBranch };
    // Asked of git, as the pull request's own head can trail behind.
    const actual = head && (await git.mirror.fetchBranch(remote, branch));
    if (head && actual && actual !== head.sha) return takeCommits(ctx, head.sha, actual);
    if (aim === 'replay') return replayWork(ctx);
    if (aim === 'merge-base') return mergeBase(ctx, sha);
    return { type: 'branch-unchanged' };
  });
  return ports.records.endStep(issue, { ...result, ...step }, job);
}

async function takeCommits(ctx: SyncContext, head: string, actual: string): Promise<SyncResult> {
  const { record, mirror, staging } = ctx;
  const { candidate } = record.work.change;
  const { unpublished, merging } = record.work.edits;
  const why = `A person has pushed to the pull request, whose head is now ${short(actual)}. Keep their work.`;
  if (!unpublished || !candidate) return finish(ctx, why, { head: actual });

  // The candidate was never published, so putting it on top of their commits rewrites nothing.
  await stageCandidate(ctx, candidate);
  const merged = (await isRebasedOffWithdrawn(ctx, head, actual))
    ? await replayChange(staging, candidate.sha, [head], actual)
    : await replay(staging, candidate.sha, head, actual);
  const stillMerging = merging && !(await mirror.contains(actual, merging)) ? merging : undefined;
  if (!stillMerging && merged.tree === (await staging.treeOf(actual))) return finish(ctx, why, { head: actual });
  const message = await staging.messageOf(candidate.sha);
  const commit = await commitMerged(ctx, merged, stillMerging ? [actual, stillMerging] : [actual], message);
  return finish(ctx, `${why} Your change was put on top of it.`, { head: actual, merging: stillMerging, commit });
}

/** If so, resolving a conflict must not bring back the commit that the person removed. */
async function isRebasedOffWithdrawn(ctx: SyncContext, head: string, actual: string): Promise<boolean> {
  if (await ctx.mirror.contains(actual, head)) return false;
  return (await traceHead({ ...ctx, tip: await fetchTip(ctx) }, head)).withdrawn !== undefined;
}

async function mergeBase(ctx: SyncContext, head: string): Promise<SyncResult> {
  const { record, base, mirror, staging } = ctx;
  const merging = await fetchTip(ctx);
  if (await mirror.contains(head, merging)) return { type: 'base-already-merged', base: merging };
  const merged = await mergeCommits(staging, head, merging);
  const message = `Merge ${defuse(base)} into ${record.work.branch}\n`;
  const commit = await commitMerged(ctx, merged, [head, merging], message);
  return finish(ctx, `Control has merged ${base} (${short(merging)}) into your work.`, { head, merging, commit });
}

async function finish(ctx: SyncContext, why: string, moved: Moved): Promise<SyncResult> {
  const { conflicts = [], unmarked = [] } = moved.commit ?? {};
  const theirs = moved.head === ctx.record.work.delivery.head?.sha ? moved.merging : moved.head;
  const synced = await withNote(ctx, moved, branchMovedNote(why, theirs ?? moved.head, conflicts, unmarked));
  return { type: 'synced', synced };
}
