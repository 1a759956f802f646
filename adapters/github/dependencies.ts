import { z } from 'zod';
import { issueName, sameName } from '../../core/names.ts';
import type { Dependencies } from '../../core/snapshot.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import { repoOfUrl } from './issues.ts';
import type { Repository } from './repository.ts';

/** How many Issues the search for a cycle reads. */
const SEARCH_LIMIT = 50;

const blockers = z.array(
  z
    .object({ number: z.number(), state: z.string(), repository_url: repoOfUrl })
    .transform(({ number, state, repository_url }) => ({ number, open: state === 'open', repo: repository_url })),
);
type Blocker = z.output<typeof blockers>[number];

const CLOSING_PULLS = `query ClosingPulls($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      closedByPullRequestsReferences(first: 100, includeClosedPrs: true) {
        nodes { number state baseRefName mergeCommit { oid } repository { databaseId } }
      }
    }
  }
}`;

const closingPull = z.object({
  number: z.number(),
  state: z.string(),
  baseRefName: z.string(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
  repository: z.object({ databaseId: z.number() }),
});
const closingPulls = z.object({
  repository: z.object({
    issue: z.object({ closedByPullRequestsReferences: z.object({ nodes: z.array(closingPull) }) }),
  }),
});

export async function readDependencies(api: RepoApi, repo: Repository, number: number): Promise<Dependencies> {
  const self = { repo: repo.name, number, open: true };
  const all = await blockersOf(api, self);
  const open = all.filter((blocker) => blocker.open);
  if (open.length > 0) {
    const cycle = await findCycle(api, self, open);
    return { waitingFor: open.map(issueName), commits: [], ...(cycle && { cycle }) };
  }

  // Closed is not yet delivered: a blocker can be closed while its pull request is still open.
  const dependencies: Dependencies = { waitingFor: [], commits: [] };
  for (const blocker of all.filter((closed) => sameName(closed.repo, repo.name))) {
    const { repository } = await api.query(CLOSING_PULLS, { number: blocker.number }, closingPulls);
    const pulls = repository.issue.closedByPullRequestsReferences.nodes.filter(
      (pull) => pull.repository.databaseId === repo.id && pull.baseRefName === repo.defaultBranch,
    );
    const merged = pulls.flatMap((pull) => (pull.state === 'MERGED' && pull.mergeCommit ? [pull.mergeCommit.oid] : []));
    const pending = merged.length === 0 && pulls.find((pull) => pull.state === 'OPEN');
    if (pending) dependencies.waitingFor.push(`pull request ${pending.number} of ${issueName(blocker)}`);
    dependencies.commits.push(...merged);
  }
  return dependencies;
}

/** Older GitHub Enterprise Servers have no dependencies, and a blocker's repository may be out of reach. */
async function blockersOf(api: RepoApi, { repo, number }: Blocker): Promise<Blocker[]> {
  const listing = api
    .at(repo)
    .list('/issues/{issue_number}/dependencies/blocked_by', { issue_number: number }, blockers);
  return (await unlessStatus([404, 410], listing)) ?? [];
}

async function findCycle(api: RepoApi, self: Blocker, direct: Blocker[]): Promise<string[] | undefined> {
  const paths = direct.map((blocker) => ({ last: blocker, names: [issueName(self), issueName(blocker)] }));
  const visited = new Set<string>();
  for (const { last, names } of paths) {
    if (visited.has(issueName(last)) || visited.size >= SEARCH_LIMIT) continue;
    visited.add(issueName(last));
    for (const next of (await blockersOf(api, last)).filter((blocker) => blocker.open)) {
      if (names.includes(issueName(next))) return [...names, issueName(next)];
      paths.push({ last: next, names: [...names, issueName(next)] });
    }
  }
  return undefined;
}
