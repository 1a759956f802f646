import { setTimeout as sleep } from 'node:timers/promises';
import type { PushOutcome } from '../adapters/git/staging.ts';
import { hasStatus } from '../adapters/github/errors.ts';
import { describePull, ensurePull, type GitHubPull, readPull } from '../adapters/github/pulls.ts';
import { createTrust } from '../adapters/github/trust.ts';
import { readAgentWords } from '../adapters/store/results.ts';
import { setWatch } from '../adapters/store/watched-pulls.ts';
import { isVerified } from '../core/decide.ts';
import { short } from '../core/names.ts';
import { markPublished, moveHead } from '../core/record/branch.ts';
import { type IssueRecord, isLive, type LiveRecord } from '../core/record/record.ts';
import { type Candidate, MAX_HOLD_OUTPUT, type Verdict, type Work } from '../core/record/work.ts';
import { changeTitle, pullRequestBody, withChecks } from '../core/wording/comments.ts';
import { clipStart } from '../core/wording/text.ts';
import type { CommitInput } from '../core/workflow-inputs.ts';
import { stageCandidate } from './candidate.ts';
import { type Job, REFUSED_STATUSES } from './job.ts';
import { type Origin, openOrigin } from './origin.ts';
import type { Services } from './services.ts';

const READBACKS = 6;
const READBACK_PAUSE_MS = 250;

/** Pushes a verified commit, sees that it has one pull request, and reads both back. */
export async function publish(services: Services, job: Job, { issue, sha }: CommitInput): Promise<void> {
  const { records, redactor } = services;
  const isWanted = (record: IssueRecord): record is LiveRecord => isLive(record) && isDue(record.work, sha);
  let isFirstTry = false;
  const record = await records.update(issue, (current) => {
    if (!isWanted(current)) return;
    isFirstTry = !current.work.publishing && !current.work.head;
    current.work.publishing = sha;
  });
  if (!isWanted(record)) return;
  const { candidate, verdict, branch, head } = record.work;
  if (!candidate || !verdict) return;

  async function note(change: (work: Work) => void): Promise<void> {
    await records.update(issue, ({ work }) => work?.publishing === sha && change(work));
  }
  const giveUp = (change: Partial<Work>): Promise<void> =>
    note((work) => Object.assign(work, change, { publishing: undefined }));
  const refuse = (reason: string, output = ''): Promise<void> =>
    giveUp({ hold: { kind: 'refused', reason, output: clipStart(redactor.scrub(output), MAX_HOLD_OUTPUT) } });

  const origin = await openOrigin(services, job, record);
  const outcome = await push(services, job, origin, record, candidate);
  if ('refused' in outcome) return refuse(`GitHub refused the push of ${short(sha)}.`, outcome.refused);
  // When a person has built on it already, it did arrive.
  const hasArrived = 'pushed' in outcome || outcome.containsIt;
  if (!hasArrived && head) return giveUp({ overtaken: true });
  if (!hasArrived) {
    const theirs = `${branch} is at ${short(outcome.movedTo ?? '')}, which Control did not push`;
    return refuse(`${short(sha)} was not published: ${theirs}, and Control overwrites nobody's commit.`);
  }
  await note((work) => moveHead(work, sha, Date.now()));

  try {
    const opened = await openOrDescribe(services, origin, record, { candidate, verdict, isFirstTry });
    const { number, url, base } = 'pushed' in outcome ? await readBack(origin, job, opened, sha) : opened;
    await note((work) => {
      // Should a person have ended it already, the next assessment sees that change.
      work.pull ??= { number, url, base, state: 'open' };
      markPublished(work, verdict);
    });
    job.assertCurrent();
    // Set before the next reading, which then need not be repeated for events that found nobody to wake.
    await setWatch(services.store, issue.repoId, issue.number, { pull: number, base, commits: [sha] });
  } catch (error) {
    if (!hasStatus(error, ...REFUSED_STATUSES)) throw error;
    await refuse(`${short(sha)} is pushed to ${branch}, but GitHub refused the pull request.`, error.message);
  }
}

function isDue(work: Work, sha: string): boolean {
  if (work.candidate?.sha !== sha || !isVerified(work, sha) || work.published?.sha === sha) return false;
  return work.publishing === sha || !work.session;
}

function push(
  services: Services,
  job: Job,
  { remote }: Origin,
  record: LiveRecord,
  candidate: Candidate,
): Promise<Exclude<PushOutcome, { movedTo: unknown }> | { movedTo: string | undefined; containsIt: boolean }> {
  const { branch, head } = record.work;
  return services.mirrors.using(record.repoId, (mirror) =>
    services.host.withScratch(async (scratch) => {
      const { staging } = await stageCandidate(services, { mirror, remote, scratch }, record, candidate);
      job.assertCurrent();
      const outcome = await staging.ensurePushed(remote, branch, candidate.sha, head?.sha);
      if (!('movedTo' in outcome)) return outcome;
      const tip = await mirror.fetchBranch(remote, branch);
      return { ...outcome, containsIt: tip !== undefined && (await mirror.contains(tip, candidate.sha)) };
    }),
  );
}

/** Opens the pull request, or brings the checks in its description up to date. */
async function openOrDescribe(
  services: Services,
  { api, repo }: Origin,
  record: LiveRecord,
  { candidate, verdict, isFirstTry }: { candidate: Candidate; verdict: Verdict; isFirstTry: boolean },
): Promise<GitHubPull> {
  const { sha, result } = candidate;
  const { branch, title, pull: known } = record.work;
  const summary = known || result === undefined ? '' : await readAgentWords(services, record, result);
  const draft = {
    branch,
    sha,
    base: repo.defaultBranch,
    title: changeTitle(title),
    body: pullRequestBody(record.number, record.run.agent, summary, verdict),
    isFirstTry,
  };
  const pull = known
    ? await readPull(api, known.number)
    : await ensurePull(api, createTrust(api, services.config.github.trusted_bots), draft);
  const body = withChecks(pull.body, verdict);
  if (body !== pull.body) await describePull(api, pull.number, body);
  return pull;
}

/** A pull request's head can trail the push for a moment. */
async function readBack({ api }: Origin, { signal }: Job, { number }: GitHubPull, sha: string): Promise<GitHubPull> {
  for (let reads = 1; ; reads++) {
    const pull = await readPull(api, number);
    if (pull.headSha === sha || pull.state !== 'open') return pull;
    if (reads === READBACKS) throw new Error(`Pull request ${number} does not show ${short(sha)} yet.`);
    await sleep(READBACK_PAUSE_MS * reads, undefined, { signal });
  }
}
