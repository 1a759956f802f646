import { compare } from '../git/comparison.ts';
import { issuesClosedByPull } from './closing-keywords.ts';
import { type HttpError, invalid } from './errors.ts';
import { emitChange } from './events.ts';
import { addEvent, addIssue, closeIssue, newIssue, recordChange, reopenIssue, touch } from './issues.ts';
import { leaveQueue } from './merge-queue.ts';
import { updateReviews } from './reviews.ts';
import { branchTip, type GitHub, pullsOf, recordWrite } from './state.ts';
import type { Account, Issue, MergeMethod, Pull, Repository } from './types.ts';

interface NewPull {
  title: string;
  body?: string;
  head: string;
  base: string;
  draft?: boolean;
  fork?: Account;
}

function refused(message: string): HttpError {
  return invalid({ resource: 'PullRequest', code: 'custom', message });
}

/** The tips of two branches, provided that a pull request between them may be open. */
async function checkBranches(
  repo: Repository,
  head: string,
  base: string,
): Promise<{ headSha: string; baseSha: string }> {
  const headSha = branchTip(repo, head);
  const baseSha = branchTip(repo, base);
  if (!baseSha) throw invalid({ resource: 'PullRequest', field: 'base', code: 'invalid' });
  if (!headSha) throw invalid({ resource: 'PullRequest', field: 'head', code: 'invalid' });
  if (pullsOf(repo).some(({ state, pull }) => state === 'open' && pull.head === head && pull.base === base)) {
    throw refused(`A pull request already exists for ${repo.owner.login}:${head}.`);
  }
  const { commits, mergeBase } = await compare(repo, baseSha, headSha);
  if (commits.length === 0) throw refused(`No commits between ${base} and ${head}`);
  if (!mergeBase) throw refused(`The ${head} branch has no history in common with ${base}`);
  return { headSha, baseSha };
}

function setHeadRef({ repo, number, pull }: Pull): Promise<void> {
  return repo.git.setRef(`refs/pull/${number}/head`, pull.headSha);
}

export async function openPull(gh: GitHub, repo: Repository, author: Account, request: NewPull): Promise<Pull> {
  const { title, body, head, base, draft = false, fork } = request;
  const tips = await checkBranches(repo, head, base);
  const pull = { id: gh.nextId(), head, base, ...tips, draft, fork, reviews: [] };
  const issue = { ...newIssue(gh, repo, author, title, body), pull };
  await setHeadRef(issue);
  await addIssue(gh, issue);
  return issue;
}

export async function reopenPull(gh: GitHub, issue: Pull, actor: Account): Promise<void> {
  if (issue.state === 'open') return;
  if (issue.pull.merge) throw refused('state cannot be changed. The pull request has been merged.');
  Object.assign(issue.pull, await checkBranches(issue.repo, issue.pull.head, issue.pull.base));
  await setHeadRef(issue);
  await reopenIssue(gh, issue, actor);
}

export async function changeBase(gh: GitHub, issue: Pull, actor: Account, base: string): Promise<void> {
  if (base === issue.pull.base) return;
  if (issue.state === 'closed') throw refused('Cannot change the base branch of a closed pull request.');
  const { baseSha } = await checkBranches(issue.repo, issue.pull.head, base);
  await leaveQueue(gh, issue, actor, 'MANUAL');
  await retarget(gh, issue, actor, base, baseSha);
}

export async function retarget(gh: GitHub, issue: Pull, actor: Account, base: string, baseSha: string): Promise<void> {
  const changes = { base: { ref: { from: issue.pull.base }, sha: { from: issue.pull.baseSha } } };
  Object.assign(issue.pull, { base, baseSha });
  touch(issue);
  recordChange(gh, issue, actor, 'edited', { name: base });
  await emitChange(gh, issue, actor, { action: 'edited', changes });
}

/** Brings the head of each open pull request up to its branch, unless heads are lagging. */
export async function followBranches(gh: GitHub, repo: Repository): Promise<void> {
  if (gh.headLags.size > 0) return;
  for (const issue of pullsOf(repo)) {
    const { pull } = issue;
    const [before, after] = [pull.headSha, branchTip(repo, pull.head)];
    if (issue.state === 'closed' || !after || after === before) continue;
    pull.headSha = after;
    pull.baseSha = branchTip(repo, pull.base) ?? pull.baseSha;
    touch(issue);
    await setHeadRef(issue);
    const pusher = repo.lastPushers.get(`refs/heads/${pull.head}`) ?? issue.author;
    await updateReviews(gh, issue, pusher, before);
    await leaveQueue(gh, issue, pusher, 'UNKNOWN_REMOVAL_REASON');
    await emitChange(gh, issue, pusher, { action: 'synchronize', before, after });
  }
}

/** Records that `sha` brought a pull request into its base, which was at `baseSha`. Returns the Issues it closes. */
export async function markMerged(
  gh: GitHub,
  issue: Pull,
  actor: Account,
  { sha, baseSha, method, bypassed }: { sha: string; baseSha: string; method?: MergeMethod; bypassed?: boolean },
): Promise<Issue[]> {
  const { repo, number, pull } = issue;
  addEvent(gh, issue, { event: 'merged', actor, commit: sha });
  pull.merge = { by: actor, at: issue.updatedAt, sha };
  pull.baseSha = baseSha;
  recordWrite(gh, repo, actor, {
    kind: 'pull.merged',
    ...{ number, id: pull.id, sha, before: pull.headSha, name: method },
    ...(bypassed && { bypassed }),
  });
  await closeIssue(gh, issue, actor);
  return issuesClosedByPull(gh, issue);
}
