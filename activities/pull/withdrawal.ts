// Finds out whether work holds a commit that was force-pushed off its base. It asks only git, which costs no quota.

import { intersection } from 'es-toolkit';
import {
  type Copy,
  copiesOfLost,
  firstCommitFor,
  forkPoints,
  listCommits,
  mergedBases,
} from '../../adapters/git/branch-history.ts';
import { GitError } from '../../adapters/git/git.ts';
import type { Work } from '../../core/issue/record.ts';
import type { BaseHistory, Candidate, Lineage } from '../../core/issue/state.ts';
import { knownBaseCommits, withTip } from '../../core/issue/withdrawal.ts';
import { keys } from '../../core/store-keys.ts';
import type { GitContext } from '../origin.ts';

export interface BaseContext extends Omit<GitContext, 'staging' | 'scratch'> {
  base: string;
  /** The base's newest commit, which the mirror has. */
  tip: string;
  /** Where the work began, should its record not say. */
  defaultBranch: string;
}

async function isOnBase({ mirror, tip }: BaseContext, commit: string): Promise<boolean> {
  return commit === tip || mirror.contains(tip, commit);
}

export async function offBase(ctx: BaseContext, commits: string[]): Promise<string[]> {
  const off: string[] = [];
  for (const commit of new Set(commits)) if (!(await isOnBase(ctx, commit))) off.push(commit);
  return off;
}

/** Judges a published commit. While the base only moves on, that takes one question to git at most. */
export async function traceHead(ctx: BaseContext, head: string): Promise<Lineage> {
  const { record, mirror, remote, base, defaultBranch } = ctx;
  const known = record.work.baseHistory;
  if (known?.cleanHead === head && (await isOnBase(ctx, known.tip))) return { history: { ...known, tip: ctx.tip } };

  const lost = await lostCommits(ctx, head);
  const branch = known?.branch ?? defaultBranch;
  const forks = lost.length > 0 ? await offBase(ctx, await forkPoints(mirror.folder, head, [ctx.tip, ...lost])) : [];
  let gone = [...forks, ...(await copiesIn(ctx, head, lost)).map(({ original }) => original)];
  // A person who gives the pull request another base has withdrawn nothing from the first.
  const firstTip = gone.length > 0 && branch !== base && (await mirror.fetchBranch(remote, branch));
  if (firstTip) gone = await offBase({ ...ctx, tip: firstTip }, gone);
  const [withdrawn] = gone;
  const history = withTip(known, branch, ctx.tip, [...lost, ...intersection(gone, forks)]);
  return withdrawn ? { history, withdrawn } : { history: { ...history, cleanHead: head } };
}

/** A plain `git rebase`, like GitHub's own, takes a withdrawn commit for the branch's and keeps it under a new id. */
export function copiesIn({ mirror, tip, record }: BaseContext, head: string, lost: string[]): Promise<Copy[]> {
  return copiesOfLost(mirror.folder, { head, tip, lost, issue: record.number });
}

/** Commits that were once on the base and no longer are, as far as the record and the branch's history show. */
export async function lostCommits(ctx: BaseContext, head: string): Promise<string[]> {
  const { record, mirror, remote, base, tip } = ctx;
  await mirror.ensureCommit(remote, head);
  const commits = await listCommits(mirror.folder, head, [tip]);
  const known = [...knownBaseCommits(record), ...mergedBases(commits, base, record.number)];
  const first = record.work.baseHistory ? undefined : firstCommitFor(commits, record.number);
  const [start] = first?.isOriginal ? first.parents : [];
  // One that Control has verified was a person's version of the branch.
  if (start && (await ctx.ports.store.read(keys.verifyLog(record, start))) === undefined) known.push(start);

  const lost: string[] = [];
  for (const commit of await offBase(ctx, known)) if (await isFetched(ctx, commit)) lost.push(commit);
  return lost;
}

/** GitHub can be asked to purge a commit, but not one that the branch still has. */
async function isFetched({ mirror, remote }: BaseContext, commit: string): Promise<boolean> {
  try {
    await mirror.ensureCommit(remote, commit);
    return true;
  } catch (error) {
    if (error instanceof GitError && /not our ref|unadvertised object|find remote ref/.test(error.output)) return false;
    throw error;
  }
}

/** The commits that a candidate takes from the base, beyond what is published. */
export function takenBy({ delivery: { head } }: Work, { parents }: Candidate): string[] {
  return head ? parents.slice(1) : parents;
}

/** Undefined when the candidate holds a withdrawn commit. */
export async function traceCandidate(ctx: BaseContext, candidate: Candidate): Promise<BaseHistory | undefined> {
  const { work } = ctx.record;
  const taken = takenBy(work, candidate);
  if ((await offBase(ctx, taken)).length > 0) return undefined;
  if (!work.delivery.head) return withTip(work.baseHistory, work.baseHistory?.branch ?? ctx.base, ctx.tip, taken);
  const { history, withdrawn } = await traceHead(ctx, work.delivery.head.sha);
  return withdrawn ? undefined : history;
}

/** Asked before verification, where a withdrawn commit could fail a check and cost a repair. */
export async function needsReplay(ctx: GitContext, tip: string, candidate: Candidate): Promise<boolean> {
  const { delivery, baseHistory, base: chosen } = ctx.record.work;
  const base = delivery.pull?.base ?? chosen ?? baseHistory?.branch ?? '';
  return !(await traceCandidate({ ...ctx, base, tip, defaultBranch: base }, candidate));
}
