import { join } from 'node:path';
import { type Merged, mergeCommits, replay, withMarkers } from '../../adapters/git/merge.ts';
import type { Mirror, Remote } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { short } from '../../core/names.ts';
import { type Synced, takeSynced } from '../../core/record/branch.ts';
import { isLive, type LiveRecord } from '../../core/record/record.ts';
import type { Head, Work } from '../../core/record/work.ts';
import { keys } from '../../core/store-keys.ts';
import { defuse } from '../../core/wording/markdown.ts';
import { branchMovedNote } from '../../core/wording/notes.ts';
import type { CommitInput } from '../../core/workflow-inputs.ts';
import { stageCandidate } from '../candidate.ts';
import type { Job } from '../job.ts';
import { openOrigin } from '../origin.ts';
import type { Services } from '../services.ts';

interface Site {
  services: Services;
  record: LiveRecord;
  head: Head;
  base: string;
  mirror: Mirror;
  remote: Remote;
  scratch: string;
}

type Change = (record: LiveRecord, head: Head) => void;

/** Takes in what people have pushed, or merges the base in. Git does what it can; conflicts are left to a session. */
export async function sync(services: Services, job: Job, { issue, sha, aim }: CommitInput): Promise<void> {
  const { records, mirrors, host } = services;
  const record = await records.load(issue);
  if (!isLive(record) || !mayMove(record.work, sha) || !record.work.head) return;
  const { head, branch, pull } = record.work;
  const { repo, remote } = await openOrigin(services, job, record);

  const change = await mirrors.using(issue.repoId, (mirror) =>
    host.withScratch(async (scratch): Promise<Change | undefined> => {
      const site = { services, record, head, base: pull?.base ?? repo.defaultBranch, mirror, remote, scratch };
      // Asked of git, as the pull request's own head can trail behind.
      const actual = (await mirror.fetchBranch(remote, branch)) ?? sha;
      if (actual !== sha) return takeCommits(site, actual);
      if (aim === 'merge-base') return mergeBase(site);
      return ({ work }) => delete work.overtaken;
    }),
  );
  await records.update(issue, (current) => {
    job.assertCurrent();
    const isSame = isLive(current) && current.fence === record.fence && mayMove(current.work, sha);
    if (isSame && current.work.head) change?.(current, current.work.head);
  });
}

/** Edits that no commit holds yet must not have the ground moved under them. */
function mayMove(work: Work, sha: string): boolean {
  if (work.head?.sha !== sha || work.publishing) return false;
  return !work.unpublished || (!work.session && work.candidate !== undefined);
}

async function takeCommits(site: Site, actual: string): Promise<Change> {
  const { services, record, head, mirror } = site;
  const { candidate, unpublished, merging } = record.work;
  const why = `A person has pushed to the pull request, whose head is now ${short(actual)}. Keep their work.`;
  if (!unpublished || !candidate) return settle(site, why, { head: actual });

  // The candidate was never published, so putting it on top of their commits rewrites nothing.
  const { staging } = await stageCandidate(services, site, record, candidate);
  const merged = await replay(staging, candidate.sha, head.sha, actual);
  const stillMerging = merging && !(await mirror.contains(actual, merging)) ? merging : undefined;
  if (!stillMerging && merged.tree === (await staging.treeOf(actual))) return settle(site, why, { head: actual });
  const message = await staging.git(['log', '-1', '--format=%B', candidate.sha]);
  const commit = await commitMerged(site, staging, merged, stillMerging ? [actual, stillMerging] : [actual], message);
  return settle(site, `${why} Your change was put on top of it.`, { head: actual, merging: stillMerging, commit });
}

async function mergeBase(site: Site): Promise<Change> {
  const { record, head, base, mirror, remote, scratch } = site;
  const merging = await mirror.fetchBranch(remote, base);
  if (!merging) throw new Error(`The base branch ${base} is gone.`);
  if (await mirror.contains(head.sha, merging)) {
    return (_record, current) =>
      Object.assign(current, { baseTaken: merging, inherited: undefined, failsWithBase: undefined });
  }
  const staging = await Staging.create(scratch, mirror, remote.signal);
  const merged = await mergeCommits(staging, head.sha, merging);
  const message = `Merge ${defuse(base)} into ${record.work.branch}\n`;
  const commit = await commitMerged(site, staging, merged, [head.sha, merging], message);
  return settle(site, `Control has merged ${base} (${short(merging)}) into your work.`, {
    head: head.sha,
    merging,
    commit,
  });
}

async function commitMerged(
  site: Site,
  staging: Staging,
  { tree, conflicts }: Merged,
  parents: string[],
  message: string,
): Promise<Synced['commit']> {
  const file = join(site.scratch, 'merged.bundle');
  const sha = await staging.commit(tree, parents, message, file);
  const bundle = keys.candidate(site.record, sha);
  await site.services.store.upload(bundle, file);
  const marked = await withMarkers(staging, sha, conflicts);
  return { sha, bundle, conflicts, unmarked: conflicts.filter((path) => !marked.includes(path)) };
}

async function settle({ services, record }: Site, why: string, synced: Omit<Synced, 'note'>): Promise<Change> {
  const note = `note-${synced.commit?.sha ?? synced.head}-${record.fence}`;
  const { conflicts = [], unmarked = [] } = synced.commit ?? {};
  const theirs = synced.head === record.work.head?.sha ? synced.merging : synced.head;
  await services.store.write(
    keys.message(record, note),
    branchMovedNote(why, theirs ?? synced.head, conflicts, unmarked),
  );
  return (current) => takeSynced(current, current.work, { ...synced, note }, Date.now());
}
