import { nameFixingCommit } from './feedback.ts';
import type { IssueRecord } from './record.ts';
import { hasUnseenOrder, openSession } from './sessions.ts';
import { addMessage } from './steer.ts';
import type { Candidate, Verdict, Work } from './work.ts';

export function baseOf(work: Work | undefined, defaultBranch: string): string {
  return work?.pull?.base ?? work?.base ?? defaultBranch;
}

/** Edits that no commit holds yet must not have the ground moved under them. */
export function mayMove({ publishing, unpublished, session, candidate }: Work): boolean {
  return !publishing && (!unpublished || (!session && candidate !== undefined));
}

/** Notes the commit that the branch is at. All that was known of the head before it is void. */
export function moveHead(work: Work, sha: string, now: number): void {
  if (work.head?.sha !== sha) work.head = { sha, since: now, rerunChecks: [], rerunSuites: [] };
}

export function markPublished(work: Work, verdict: Verdict): void {
  const { sha } = verdict;
  // No workspace has this commit yet, so the next one may as well start from it.
  if (work.footing && work.candidate?.result === undefined) work.footing = { fence: work.footing.fence, base: sha };
  work.published = verdict;
  delete work.publishing;
  delete work.unpublished;
  delete work.merging;
  delete work.conflicts;
  delete work.unmarked;
  nameFixingCommit(work, sha);
}

/** What git made of the branch and the work. */
export interface Synced {
  /** The commit that the branch is at, or will start from. */
  head: string;
  /** A commit of the base that the next commit merges in. */
  merging?: string | undefined;
  /** A commit on top of `head`, whose bundle is in the store. With conflicts, its files hold markers. */
  commit?: { sha: string; bundle: string; conflicts: string[]; unmarked: string[] } | undefined;
  /** The id of a message that tells the agent what has changed under it. */
  note: string;
}

/** Moves the work onto the branch as it is now. The next workspace is built from there. */
export function takeSynced(record: IssueRecord, work: Work, synced: Synced, now: number): void {
  moveHead(work, synced.head, now);
  moveWork(record, work, synced);
}

/** Moves work that has no branch yet onto the newest commit of the base. */
export function takeReplayed(record: IssueRecord, work: Work, synced: Synced): void {
  // Nobody has accepted yet how these were settled.
  const unmarked = [...new Set([...(work.unmarked ?? []), ...(synced.commit?.unmarked ?? [])])];
  work.unpublished = true;
  moveWork(record, work, synced);
  work.unmarked = unmarked;
  if (synced.commit) return;
  delete work.candidate;
  if (!work.session)
    work.hold = { kind: 'no-change', reason: 'Nothing is left of the change on the base as it is now.' };
}

function moveWork(record: IssueRecord, work: Work, { head, merging, commit, note }: Synced): void {
  const conflicts = commit?.conflicts ?? [];
  const parents = merging ? [head, merging] : [head];
  const result = work.unpublished ? work.candidate?.result : undefined;
  const candidate: Candidate = commit ? { sha: commit.sha, parents, result } : { sha: head, parents: [] };

  record.fence += 1;
  Object.assign(work, {
    merging,
    conflicts,
    unmarked: commit?.unmarked,
    candidate,
    verdict: undefined,
    overtaken: undefined,
  });
  work.footing = { fence: record.fence, base: head, bundle: commit?.bundle };
  if (!commit) delete work.unpublished;
  // What Control had to say of the old head no longer holds.
  work.messages = work.messages.filter(({ kind, seen }) => seen || (kind !== 'note' && kind !== 'ci'));
  if (!hasUnseenOrder(work)) delete work.session;

  addMessage(work, { id: note, kind: 'note', by: 'Control', wakes: conflicts.length > 0 });
  if (conflicts.length === 0) return;
  delete work.candidate;
  if (!work.session) openSession(record, work, 'conflict');
}
