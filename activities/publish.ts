import { setTimeout as sleep } from 'node:timers/promises';
import { GitHubError } from '../adapters/github/errors.ts';
import { editPull, ensurePull, type GitHubPull, readPull } from '../adapters/github/pulls.ts';
import { readRepository } from '../adapters/github/repository.ts';
import { createTrust } from '../adapters/github/trust.ts';
import { setWatch } from '../adapters/store/watched-pulls.ts';
import { currentTitle, ownTitlesOf } from '../core/issue/description.ts';
import { baseOf, isActive, type Work } from '../core/issue/record.ts';
import { MAX_BLOCKER_OUTPUT, type Verdict } from '../core/issue/state.ts';
import { short } from '../core/names.ts';
import { sortPullRefusal } from '../core/pull/refusals.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../core/step.ts';
import { changeTitle, newBody, updatedBody } from '../core/wording/description.ts';
import { clipStart } from '../core/wording/text.ts';
import { replacementBody } from '../core/wording/withdrawal.ts';
import type { Job } from './job.ts';
import { type Origin, openOrigin } from './origin.ts';
import { askForApproval } from './outsider-ci.ts';
import type { Ports } from './ports.ts';
import { ensureDescribed, newTitle, readDescribing } from './pull/describe.ts';
import { type Push, type PushPorts, pushCandidate } from './push.ts';

type PublishPorts = PushPorts & Ports<'records' | 'github' | 'markdown' | 'redactor'>;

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
  if (!record.adopted) await retitle(origin, record.work);
  const push = { origin, record, candidate, isResumed };
  const pushed = await pushCandidate(ports, job, push);
  if (pushed.kind === 'unapproved') {
    const reason = await askForApproval(ports, origin, issue.number, pushed.change);
    return records.endStep(issue, { type: 'push-needs-approval', sha, reason });
  }
  if (pushed.kind === 'signed') return records.endStep(issue, { type: 'signed', sha, signed: pushed.sha }, job);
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

/** Before the push, as the checks that it starts read the title. */
async function retitle({ api }: Origin, work: Work): Promise<void> {
  const { pull } = work.delivery;
  const title = pull && ownTitlesOf(work).length > 1 && newTitle(work, await readPull(api, pull.number));
  if (pull && title) await editPull(api, pull.number, { title });
}

/** Opens the pull request, or brings its title and description up to date. */
async function openOrDescribe(ports: PublishPorts, push: Push, verdict: Verdict): Promise<GitHubPull> {
  const { origin, record, candidate, isResumed } = push;
  const { api, repo } = origin;
  const { work } = record;
  const { branch, replaces, delivery } = work;
  const describing = await readDescribing(ports, record, verdict);

  async function open(): Promise<GitHubPull> {
    // People's edits go along.
    const replaced = replaces && (await readPull(api, replaces.number));
    const text = replaced ? replacementBody(replaced.number, replaced.body) : newBody(describing);
    return ensurePull(api, createTrust(api, ports.config.github.trusted_bots), {
      branch,
      sha: candidate.sha,
      base: baseOf(work, repo.defaultBranch),
      title: replaced ? (newTitle(work, replaced) ?? replaced.title) : changeTitle(currentTitle(work)),
      body: updatedBody(text, describing),
      isFirstTry: !isResumed && !delivery.head,
    });
  }

  const pull = await (delivery.pull ? readPull(api, delivery.pull.number) : open());
  if (!record.adopted) await ensureDescribed(api, pull, describing);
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
