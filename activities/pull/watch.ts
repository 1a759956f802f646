import { shortDigest } from '../../adapters/digest.ts';
import { readBranch } from '../../adapters/github/branch.ts';
import { readCommitCi } from '../../adapters/github/checks.ts';
import type { RepoApi } from '../../adapters/github/client.ts';
import { unlessStatus } from '../../adapters/github/errors.ts';
import { readPull } from '../../adapters/github/pulls.ts';
import { readReviews } from '../../adapters/github/reviews.ts';
import type { Watch } from '../../adapters/store/document-kinds.ts';
import { readWatches, setWatch } from '../../adapters/store/watched-pulls.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import { receiptOf } from '../../core/pull/after-merge.ts';
import type { Gone, Snapshot } from '../../core/snapshot.ts';
import type { Ports } from '../ports.ts';

/** Tells webhooks and polls which commits and which branch this Issue waits on. Returns whether those are new. */
export async function updateWatch(
  { store }: Ports<'store'>,
  record: IssueRecord,
  snapshot: Snapshot | Gone,
): Promise<boolean> {
  if (!record.work.delivery.pull && record.earlierPulls.length === 0) return false;
  const watch = 'gone' in snapshot ? undefined : watchFor(record, snapshot);
  return (await setWatch(store, record.repoId, record.number, watch)) && watch !== undefined;
}

function watchFor(record: IssueRecord, { pull, about }: Snapshot): Watch | undefined {
  const receipt = receiptOf(record);
  if (receipt?.mergeSha && receipt.mergeChecks.outcome === 'running') return { commits: [receipt.mergeSha] };
  if (!pull || !about) return undefined;
  // A stopped run listens only for a command.
  if (!isActive(record)) return { pull: pull.number, commits: [] };
  return { pull: pull.number, base: pull.base, commits: about.base ? [pull.headSha, about.baseSha] : [pull.headSha] };
}

/** For each watched Issue, a digest of its pull request, base, checks and reviews. Every request is conditional. */
export async function digestWatched(
  { store }: Ports<'store'>,
  api: RepoApi,
  repoId: number,
): Promise<Record<number, string>> {
  const readings = new Map<string, Promise<unknown>>();
  const once = (key: string, read: () => Promise<unknown>): Promise<unknown> => {
    if (!readings.has(key)) readings.set(key, unlessStatus([404], read()));
    return readings.get(key) as Promise<unknown>;
  };
  const digests: Record<number, string> = {};
  for (const [issue, { pull, base, commits }] of await readWatches(store, repoId)) {
    const facts = await Promise.all([
      pull && once(`pull ${pull}`, () => Promise.all([readPull(api, pull), readReviews(api, pull)])),
      base && once(`branch ${base}`, () => readBranch(api, base)),
      ...commits.map((sha) => once(sha, () => readCommitCi(api, sha))),
    ]);
    digests[issue] = shortDigest(facts);
  }
  return digests;
}
