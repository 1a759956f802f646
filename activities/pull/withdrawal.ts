// Finds out whether work holds a commit that was force-pushed off its base. It asks only git, which costs no quota.
import { intersection } from 'es-toolkit';
import { GitError } from '../../adapters/git/git.ts';
import {
  type Copy,
  copiesOfLost,
  firstCommitFor,
  forkPoints,
  listCommits,
  mergedBases,
} from '../../adapters/git/lineage.ts';
import type { Mirror, Remote } from '../../adapters/git/mirror.ts';
import type { IssueRecord } from '../../core/record/record.ts';
import { knownBaseCommits, type Lineage, withTip } from '../../core/record/withdrawal.ts';
import type { BaseHistory, Candidate, Work } from '../../core/record/work.ts';
import { keys } from '../../core/store-keys.ts';
import type { Services } from '../services.ts';

export interface BaseSite {
  services: Services;
  record: IssueRecord & { work: Work };
  mirror: Mirror;
  remote: Remote;
  base: string;
  /** The base's newest commit, which the mirror has. */
  tip: string;
  /** Where the work began, should its record not say. */
  defaultBranch: string;
}

async function isOnBase({ mirror, tip }: BaseSite, commit: string): Promise<boolean> {
  return commit === tip || mirror.contains(tip, commit);
}

export async function offBase(site: BaseSite, commits: string[]): Promise<string[]> {
  const off: string[] = [];
  for (const commit of new Set(commits)) if (!(await isOnBase(site, commit))) off.push(commit);
  return off;
}

/** Judges a published commit. While the base only moves on, that takes one question to git at most. */
export async function traceHead(site: BaseSite, head: string): Promise<Lineage> {
  const { record, mirror, remote, base, defaultBranch } = site;
  const known = record.work.baseHistory;
  if (known?.cleanHead === head && (await isOnBase(site, known.tip))) return { history: { ...known, tip: site.tip } };

  const lost = await lostCommits(site, head);
  const branch = known?.branch ?? defaultBranch;
  const forks = lost.length > 0 ? await offBase(site, await forkPoints(mirror.folder, head, [site.tip, ...lost])) : [];
  let gone = [...forks, ...(await copiesIn(site, head, lost)).map(({ original }) => original)];
  // A person who gives the pull request another base has withdrawn nothing from the first.
  const firstTip = gone.length > 0 && branch !== base && (await mirror.fetchBranch(remote, branch));
  if (firstTip) gone = await offBase({ ...site, tip: firstTip }, gone);
  const [withdrawn] = gone;
  const history = withTip(known, branch, site.tip, [...lost, ...intersection(gone, forks)]);
  return withdrawn ? { history, withdrawn } : { history: { ...history, cleanHead: head } };
}

/** A plain `git rebase`, like GitHub's own, takes a withdrawn commit for the branch's and keeps it under a new id. */
export function copiesIn({ mirror, tip, record }: BaseSite, head: string, lost: string[]): Promise<Copy[]> {
  return copiesOfLost(mirror.folder, { head, tip, lost, issue: record.number });
}

/** Commits that were once on the base and no longer are, as far as the record and the branch's history show. */
export async function lostCommits(site: BaseSite, head: string): Promise<string[]> {
  const { record, mirror, remote, base, tip } = site;
  await mirror.ensureCommit(remote, head);
  const commits = await listCommits(mirror.folder, head, [tip]);
  const known = [...knownBaseCommits(record), ...mergedBases(commits, base)];
  const first = record.work.baseHistory ? undefined : firstCommitFor(commits, record.number);
  const [start] = first?.isControls ? first.parents : [];
  // One that Control has verified was a person's version of the branch.
  if (start && (await site.services.store.read(keys.verifyLog(record, start))) === undefined) known.push(start);

  const lost: string[] = [];
  for (const commit of await offBase(site, known)) if (await isFetched(site, commit)) lost.push(commit);
  return lost;
}

/** GitHub can be asked to purge a commit, but not one that the branch still has. */
async function isFetched({ mirror, remote }: BaseSite, commit: string): Promise<boolean> {
  try {
    await mirror.ensureCommit(remote, commit);
    return true;
  } catch (error) {
    if (error instanceof GitError && /not our ref|unadvertised object|find remote ref/.test(error.output)) return false;
    throw error;
  }
}

/** The commits that a candidate takes from the base, beyond what is published. */
export function takenBy({ head }: Work, { parents }: Candidate): string[] {
  return head ? parents.slice(1) : parents;
}

/** Undefined when the candidate holds a withdrawn commit. */
export async function traceCandidate(site: BaseSite, candidate: Candidate): Promise<BaseHistory | undefined> {
  const { work } = site.record;
  const taken = takenBy(work, candidate);
  if ((await offBase(site, taken)).length > 0) return undefined;
  if (!work.head) return withTip(work.baseHistory, work.baseHistory?.branch ?? site.base, site.tip, taken);
  const { history, withdrawn } = await traceHead(site, work.head.sha);
  return withdrawn ? undefined : history;
}

/** Asked before verification, where a withdrawn commit could fail a check and cost a repair. */
export async function needsReplay(
  services: Services,
  record: BaseSite['record'],
  mirror: Mirror,
  { remote, head: tip }: { remote: Remote; head: string },
): Promise<boolean> {
  const { pull, baseHistory, candidate } = record.work;
  const base = pull?.base ?? baseHistory?.branch ?? '';
  const site = { services, record, mirror, remote, base, tip, defaultBranch: base };
  return candidate !== undefined && !(await traceCandidate(site, candidate));
}
