import { setTimeout as sleep } from 'node:timers/promises';
import { GitHubError } from '../adapters/github/errors.ts';
import { describePull, ensurePull, type GitHubPull, readPull } from '../adapters/github/pulls.ts';
import { readRepository } from '../adapters/github/repository.ts';
import { createTrust } from '../adapters/github/trust.ts';
import { readAgentWords } from '../adapters/store/results.ts';
import { setWatch } from '../adapters/store/watched-pulls.ts';
import { baseOf, isActive, type Work } from '../core/issue/record.ts';
import { MAX_BLOCKER_OUTPUT, type Verdict } from '../core/issue/state.ts';
import { short } from '../core/names.ts';
import { sortPullRefusal } from '../core/pull/refusals.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../core/step.ts';
import { changeTitle, pullRequestBody, withEvidence } from '../core/wording/comments.ts';
import { clipStart } from '../core/wording/text.ts';
import { replacementBody } from '../core/wording/withdrawal.ts';
import type { Job } from './job.ts';
import { type Origin, openOrigin } from './origin.ts';
import { askForApproval } from './outsider-ci.ts';
import type { Ports } from './ports.ts';
import { type Push, type PushPorts, pushCandidate } from './push.ts';

type PublishPorts = PushPorts & Ports<'records' | 'github' | 'redactor'>;

const HEAD_READS = 6;
const HEAD_READ_PAUSE_MS = 250;

/** Pushes a verified commit, ensures that it has one pull request, and confirms both on GitHub. */
export async function publish(ports: PublishPorts, job: Job, { issue, sha }: CommitInput): Promise<StepEnd> {
  const { records, redactor } = ports;
  const { before, record, stale } = await records.apply(issue, { type: 'publish-started', sha });
  const { change, branch, delivery } = record.work;
  if (stale || change.state !== 'publishing' || !isActive(record)) return NOT_NEEDED;
  const { candidate, verdict } = change;
  const isResumed = before.work.change.state === 'publishing';

  function refuse(reason: string, said = ''): Promise<StepEnd> {
    const output = clipStart(redactor.scrub(said), MAX_BLOCKER_OUTPUT);
    return records.endStep(issue, { type: 'publish-blocked', sha, blocker: { kind: 'refused', reason, output } });
  }

  const origin = await openOrigin(ports, job, record);
  const push = { origin, record, candidate, isResumed };
  const pushed = await pushCandidate(ports, job, push);
  if (pushed.kind === 'unapproved') {
    const reason = await askForApproval(ports, origin, issue.number, pushed.change);
    return records.endStep(issue, { type: 'push-needs-approval', sha, reason });
  }
  if (pushed.kind === 'replay') return records.endStep(issue, { type: 'publish-needs-sync', sha, cause: 'base-moved' });
  if (pushed.kind === 'refused')
    return refuse(`GitHub refused the push of ${short(sha)}. ${pushed.cause}`, pushed.output);
  if (pushed.kind === 'no-base') {
    await assertSameBase(origin, record.work);
    const base = baseOf(record.work, origin.repo.defaultBranch);
    return refuse(`${short(sha)} was not published: its base branch, ${base}, is gone.`);
  }
  if (pushed.kind === 'moved' && delivery.head)
    return records.endStep(issue, { type: 'publish-needs-sync', sha, cause: 'branch-moved' });
  if (pushed.kind === 'moved') {
    const theirs = `${branch} is at ${short(pushed.to ?? '')}, which Control did not push`;
    return refuse(`${short(sha)} was not published: ${theirs}, and Control overwrites nobody's commit.`);
  }
  await records.apply(issue, { type: 'pushed', sha, history: pushed.history });

  try {
    const opened = await openOrDescribe(ports, push, verdict);
    const { number, url, base } = pushed.isTip ? await awaitHead(origin, job, opened, sha) : opened;
    const ended = await records.endStep(issue, { type: 'published', sha, pull: { number, url, base } });
    job.assertCurrent();
    // Set now, so that the next assessment misses no event and need not be repeated.
    await setWatch(ports.store, issue.repoId, issue.number, { pull: number, base, commits: [sha] });
    return ended;
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    const refusal = sortPullRefusal(error.status, error.message);
    // Without its status, which would mark it as not worth another try.
    if (refusal.kind === 'passing') throw new Error(error.message, { cause: error });
    await assertSameBase(origin, record.work);
    const refused = `${short(sha)} is pushed to ${branch}, but GitHub refused the pull request.`;
    return refuse(`${refused} ${refusal.cause}`, error.message);
  }
}

/** A base that was renamed a moment ago is not gone, and the next try finds it. */
async function assertSameBase({ api, repo }: Origin, { delivery: { pull } }: Work): Promise<void> {
  const isRenamed = pull
    ? (await readPull(api, pull.number)).base !== pull.base
    : (await readRepository(api)).defaultBranch !== repo.defaultBranch;
  if (isRenamed) throw new Error('The base branch has just been renamed.');
}

/** Opens the pull request, or brings the evidence in its description up to date. */
async function openOrDescribe(ports: PublishPorts, push: Push, verdict: Verdict): Promise<GitHubPull> {
  const { origin, record, candidate, isResumed } = push;
  const { api, repo } = origin;
  const { sha, result } = candidate;
  const { branch, title, replaces, delivery } = record.work;
  const known = delivery.pull;
  const summary = known || result === undefined ? '' : await readAgentWords(ports, record, result);
  // The latest result may be about one repair, and the earlier description is about the whole.
  const replaced = replaces && !known ? await readPull(api, replaces.number) : undefined;
  const text = replaced
    ? replacementBody(replaced.number, replaced.body)
    : pullRequestBody(record.number, record.run.agent, summary);
  const draft = {
    branch,
    sha,
    base: baseOf(record.work, repo.defaultBranch),
    title: changeTitle(title),
    body: withEvidence(text, record, verdict),
    isFirstTry: !isResumed && !delivery.head,
  };
  const pull = known
    ? await readPull(api, known.number)
    : await ensurePull(api, createTrust(api, ports.config.github.trusted_bots), draft);
  const body = withEvidence(pull.body, record, verdict);
  if (body !== pull.body) await describePull(api, pull.number, body);
  return pull;
}

/** A pull request's head can trail the push for a moment. */
async function awaitHead({ api }: Origin, { signal }: Job, { number }: GitHubPull, sha: string): Promise<GitHubPull> {
  for (let reads = 1; ; reads++) {
    const pull = await readPull(api, number);
    if (pull.headSha === sha || pull.state !== 'open') return pull;
    if (reads === HEAD_READS) throw new Error(`Pull request ${number} does not show ${short(sha)} yet.`);
    await sleep(HEAD_READ_PAUSE_MS * reads, undefined, { signal });
  }
}
