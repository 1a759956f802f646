import { join } from 'node:path';
import { firstCommitFor, forkPoints, isFor, listCommits } from '../../adapters/git/branch-history.ts';
import { type Merged, replay, withMarkers } from '../../adapters/git/merge.ts';
import { replayChange, revertAll } from '../../adapters/git/replay.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { currentTitle } from '../../core/issue/description.ts';
import type { Synced, SyncResult } from '../../core/issue/events.ts';
import type { Candidate } from '../../core/issue/state.ts';
import { withTip } from '../../core/issue/withdrawal.ts';
import { keys } from '../../core/store-keys.ts';
import { commitMessage } from '../../core/wording/description.ts';
import { baseMovedNote, baseRewrittenNote } from '../../core/wording/notes.ts';
import { stageCandidate } from '../candidate.ts';
import { type CommitPorts, makeCommit } from '../commit.ts';
import type { GitContext } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { type BaseContext, copiesIn, lostCommits, offBase, takenBy, traceHead } from './withdrawal.ts';

export type Moved = Omit<Synced, 'note'>;
type ReplayContext = SyncContext & BaseContext;

/** Puts the change alone on the base as it is now. What is published moves to a new branch, once a person has agreed. */
export async function replayWork(given: SyncContext): Promise<SyncResult> {
  const ctx = { ...given, tip: await fetchTip(given) };
  const { work } = ctx.record;
  const { head, withdrawn } = work.delivery;
  const { candidate } = work.change;
  const unpublished = candidate?.sha === head?.sha ? undefined : candidate;
  if (!head) return unpublished ? replayUnpublished(ctx, unpublished) : { type: 'history-checked', base: ctx.base };

  const lineage = await traceHead(ctx, head.sha);
  if (lineage.withdrawn && withdrawn?.retried)
    return moveToNewBranch(ctx, head.sha, unpublished ?? { sha: head.sha, parents: [] });
  const mergesWithdrawn = unpublished && (await offBase(ctx, takenBy(work, unpublished))).length > 0;
  const redo = !lineage.withdrawn && mergesWithdrawn ? await mergeAgain(ctx, head.sha, unpublished) : undefined;
  return { type: 'history-checked', base: ctx.base, lineage, synced: redo };
}

async function replayUnpublished(ctx: ReplayContext, candidate: Candidate): Promise<SyncResult> {
  const { record, base, tip } = ctx;
  const lost = await offBase(ctx, candidate.parents);
  const merged = await replayOnTip(ctx, candidate, lost);
  const moved = await commitOn(ctx, merged, [tip], await ctx.staging.messageOf(candidate.sha));
  const synced = await withNote(ctx, moved, (lost.length > 0 ? baseRewrittenNote : baseMovedNote)(base, moved));
  const { baseHistory } = record.work;
  return { type: 'replayed', synced, history: withTip(baseHistory, baseHistory?.branch ?? base, tip, lost) };
}

/** The branch itself is sound: only a merge of the base that was never pushed has the withdrawn commit. */
async function mergeAgain(ctx: ReplayContext, head: string, candidate: Candidate): Promise<Synced> {
  const { mirror, base, tip } = ctx;
  const merged = await replayOnTip(ctx, candidate, candidate.parents.slice(1));
  const parents = (await mirror.contains(head, tip)) ? [head] : [head, tip];
  const moved = await commitOn(ctx, merged, parents, await ctx.staging.messageOf(candidate.sha));
  return withNote(ctx, moved, baseRewrittenNote(base, moved));
}

async function moveToNewBranch(ctx: ReplayContext, head: string, work: Candidate): Promise<SyncResult> {
  const { record, base, defaultBranch, tip } = ctx;
  const lost = [...(await lostCommits(ctx, head)), ...(await offBase(ctx, takenBy(record.work, work)))];
  const copies = (await copiesIn(ctx, head, lost)).map(({ sha }) => sha);
  const merged = await replayOnTip(ctx, work, lost, copies);
  const moved = await commitOn(ctx, merged, [tip], await squashedMessage(ctx, head, lost, copies));
  const synced = await withNote(ctx, moved, baseRewrittenNote(base, moved));
  const history = withTip(record.work.baseHistory, base, tip, lost);
  return { type: 'moved-to-new-branch', synced, history, base: base === defaultBranch ? undefined : base };
}

async function replayOnTip(
  ctx: ReplayContext,
  candidate: Candidate,
  lost: string[],
  copies: string[] = [],
): Promise<Merged> {
  const { record, staging, tip } = ctx;
  await stageCandidate(ctx, candidate);
  const { sha, conflicts: withCopies } = await revertAll(staging, candidate.sha, copies);
  const { tree, conflicts } =
    lost.length > 0
      ? await replayChange(staging, sha, await forkPoints(staging.folder, sha, [tip, ...lost]), tip)
      : await replay(staging, sha, candidate.parents[0] ?? tip, tip);
  // What an earlier merge left unsettled still is.
  const marked = await withMarkers(staging, sha, record.work.edits.conflicts);
  return { tree, conflicts: [...new Set([...conflicts, ...withCopies, ...marked])] };
}

/** Makes no commit when nothing is left of the change. */
async function commitOn(ctx: ReplayContext, merged: Merged, parents: string[], message: string): Promise<Moved> {
  const [head = ctx.tip, merging] = parents;
  const isEmpty = !merging && merged.conflicts.length === 0 && merged.tree === (await ctx.staging.treeOf(head));
  return isEmpty ? { head } : { head, merging, commit: await commitMerged(ctx, merged, parents, message) };
}

/** The branch's commits become one, as each of their trees has the withdrawn content. */
async function squashedMessage(ctx: ReplayContext, head: string, lost: string[], copies: string[]): Promise<string> {
  const { record, mirror, tip } = ctx;
  const commits = await listCommits(mirror.folder, head, [tip, ...lost]);
  const message =
    firstCommitFor(commits, record.number)?.message ?? commitMessage(currentTitle(record.work), record.number, '');
  const people = commits.filter(
    (commit) => !isFor(commit, record.number) && commit.parents.length === 1 && !copies.includes(commit.sha),
  );
  const credits = new Set(people.map(({ author }) => `Co-authored-by: ${author}\n`));
  return `${message.trimEnd()}\n${[...credits].join('')}`;
}

export interface SyncContext extends GitContext<CommitPorts & Ports<'store'>> {
  base: string;
  defaultBranch: string;
}

export async function fetchTip({ mirror, remote, base }: SyncContext): Promise<string> {
  const tip = await mirror.fetchBranch(remote, base);
  if (!tip) throw new Error(`The base branch ${base} is gone.`);
  return tip;
}

export async function commitMerged(
  ctx: SyncContext,
  { tree, conflicts }: Merged,
  parents: string[],
  message: string,
): Promise<Synced['commit']> {
  const file = join(ctx.scratch, 'merged.bundle');
  const policy = await ctx.mirror.readPolicy(await fetchTip(ctx));
  // With a mistake in the policy, it is better to have a sign-off that nobody needs.
  const signsOff = !('value' in policy) || policy.value.sign_off;
  const sha = await makeCommit(ctx, { tree, parents, message, signsOff }, file);
  const bundle = keys.candidate(ctx.record, sha);
  await ctx.ports.store.upload(bundle, file);
  const marked = await withMarkers(ctx.staging, sha, conflicts);
  return { sha, bundle, conflicts, unmarked: conflicts.filter((path) => !marked.includes(path)) };
}

/** Stores the message that tells the agent what has changed under it. */
export async function withNote(ctx: SyncContext, moved: Moved, text: string): Promise<Synced> {
  const note = `note-${moved.commit?.sha ?? moved.head}-${ctx.record.lastAttempt}`;
  await saveMessage(ctx.ports.store, ctx.record, note, text);
  return { ...moved, note };
}
