import { NO_COMMIT } from '../git/bare-repository.ts';
import { type Commit, listCommits } from '../git/history.ts';
import { renderPushedCommit } from '../render/commit.ts';
import { webUrl } from '../render/repository.ts';
import { issuesClosedByText } from './closing-keywords.ts';
import { HttpError } from './errors.ts';
import { emit } from './events.ts';
import { closeIssue } from './issues.ts';
import { followBranches, markMerged } from './pulls.ts';
import { type GitHub, now, pullsOf, recordWrite } from './state.ts';
import type { Account, Repository } from './types.ts';

interface Move {
  ref: string;
  before: string;
  after: string;
}

/** Moves a ref on behalf of a REST call. `NO_COMMIT` deletes it. */
export async function updateRef(gh: GitHub, repo: Repository, actor: Account, ref: string, sha: string): Promise<void> {
  await setRef(repo, ref, sha);
  await handleRefChanges(gh, repo, actor, 'ref.updated');
}

export async function setRef(repo: Repository, ref: string, sha: string): Promise<void> {
  await repo.git.setRef(ref, sha).catch(() => {
    throw new HttpError(422, `${ref} is not a valid ref name, or clashes with another.`);
  });
}

/** Finds which refs moved in git, and does all that follows from each: log, webhook, pull requests, Issues. */
export async function handleRefChanges(
  gh: GitHub,
  repo: Repository,
  actor: Account,
  kind: 'push' | 'ref.updated',
): Promise<void> {
  const old = repo.refs;
  repo.refs = await repo.git.refs();
  for (const ref of new Set([...old.keys(), ...repo.refs.keys()])) {
    const move = { ref, before: old.get(ref) ?? NO_COMMIT, after: repo.refs.get(ref) ?? NO_COMMIT };
    const { before, after } = move;
    if (before === after) continue;
    const [created, deleted] = [before === NO_COMMIT, after === NO_COMMIT];
    const forced = !created && !deleted && !(await repo.git.contains(after, before));
    const known = created ? `refs/heads/${repo.defaultBranch}` : before;
    const commits = deleted ? [] : await listCommits(repo.git, `${known}..${after}`);
    repo.pushedAt = now();
    repo.lastPushers.set(ref, actor);
    recordWrite(gh, repo, actor, { kind, ref, before, sha: after, forced });

    const pushed = commits.map((commit) => renderPushedCommit(gh, repo, commit));
    emit(gh, repo, actor, 'push', {
      ...{ ...move, created, deleted, forced, base_ref: null, pusher: { name: actor.login } },
      ...{ commits: pushed, head_commit: pushed.at(-1) ?? null },
      compare: `${webUrl(gh, repo)}/compare/${before}...${after}`,
    });
    await closeAffectedPulls(gh, repo, actor, move, commits);
    if (ref === `refs/heads/${repo.defaultBranch}`) await closeNamedIssues(gh, repo, actor, commits);
  }
  await followBranches(gh, repo);
}

/** A pull request closes when either branch is deleted, and counts as merged when its head is pushed to its base. */
async function closeAffectedPulls(
  gh: GitHub,
  repo: Repository,
  actor: Account,
  move: Move,
  commits: Commit[],
): Promise<void> {
  for (const issue of pullsOf(repo).filter(({ state }) => state === 'open')) {
    const isBase = move.ref === `refs/heads/${issue.pull.base}`;
    const isHead = move.ref === `refs/heads/${issue.pull.head}`;
    if (move.after === NO_COMMIT && (isBase || isHead)) {
      await closeIssue(gh, issue, actor);
    } else if (isBase && commits.some(({ sha }) => sha === issue.pull.headSha)) {
      const closes = await markMerged(gh, issue, actor, { sha: move.after, baseSha: move.before });
      for (const closed of closes) await closeIssue(gh, closed, actor);
    }
  }
}

async function closeNamedIssues(gh: GitHub, repo: Repository, actor: Account, commits: Commit[]): Promise<void> {
  for (const { sha, message } of commits) {
    for (const issue of issuesClosedByText(gh, repo, message)) await closeIssue(gh, issue, actor, { commit: sha });
  }
}
