import { setTimeout as sleep } from 'node:timers/promises';
import { describePull, ensurePull, type GitHubPull, readPull } from '../adapters/github/pulls.ts';
import { hasStatus } from '../adapters/github/transport.ts';
import { isVerified } from '../core/decide.ts';
import { short } from '../core/names.ts';
import {
  type Candidate,
  type Hold,
  type IssueRecord,
  isLive,
  type LiveRecord,
  type Work,
} from '../core/record/record.ts';
import { changeTitle, pullRequestBody } from '../core/wording/comments.ts';
import { clipStart } from '../core/wording/text.ts';
import { readAgentWords } from './agent-words.ts';
import { MAX_HOLD_OUTPUT, type Origin, openOrigin } from './base.ts';
import { type CandidateInput, stageCandidate } from './candidate.ts';
import { type Job, REFUSED_STATUSES } from './job.ts';
import type { Services } from './services.ts';

const READBACKS = 6;
const READBACK_PAUSE_MS = 250;

/** Pushes a verified commit, sees that it has one pull request, and reads both back. */
export async function publish(services: Services, job: Job, { issue, sha }: CandidateInput): Promise<void> {
  const { records, redactor } = services;
  const isWanted = (record: IssueRecord): record is LiveRecord =>
    isLive(record) &&
    record.work.candidate?.sha === sha &&
    isVerified(record.work, sha) &&
    record.work.published?.sha !== sha;
  const record = await records.update(issue, (current) => {
    if (isWanted(current)) current.work.publishing = sha;
  });
  if (!isWanted(record)) return;
  const { candidate, verdict, branch, title, pull: earlier } = record.work;
  if (!candidate || !verdict) return;

  const note = (change: Partial<Work>): Promise<unknown> =>
    records.update(issue, ({ work }) => work?.publishing === sha && Object.assign(work, change));
  const refuse = ({ reason, output = '' }: Omit<Hold, 'kind'>): Promise<unknown> => {
    const hold: Hold = { kind: 'refused', reason, output: clipStart(redactor.scrub(output), MAX_HOLD_OUTPUT) };
    return note({ publishing: undefined, hold });
  };

  const origin = await openOrigin(services, job, record);
  const refusal = await push(services, job, origin, record, candidate);
  if (refusal) return void (await refuse(refusal));
  await note({ pushed: sha });

  const summary = await readAgentWords(services, issue, candidate.result);
  const body = pullRequestBody(issue.number, record.run.agent, summary, verdict);
  try {
    if (earlier) await describePull(origin.api, earlier.number, body);
    const draft = { branch, base: origin.repo.defaultBranch, sha, title: changeTitle(title), body };
    const { number, url } = await readBack(origin, job, (earlier ?? (await ensurePull(origin.api, draft))).number, sha);
    // Should a person have ended it already, the next assessment sees that change.
    await note({ publishing: undefined, published: verdict, pull: { number, url, state: 'open' } });
  } catch (error) {
    if (!hasStatus(error, ...REFUSED_STATUSES)) throw error;
    await refuse({
      reason: `${short(sha)} is pushed to ${branch}, but GitHub refused the pull request.`,
      output: error.message,
    });
  }
}

async function push(
  services: Services,
  job: Job,
  { remote }: Origin,
  record: LiveRecord,
  candidate: Candidate,
): Promise<Omit<Hold, 'kind'> | undefined> {
  const { branch, pushed } = record.work;
  const outcome = await services.mirrors.using(record.repoId, (mirror) =>
    services.host.withScratch(async (scratch) => {
      const { staging } = await stageCandidate(services, { mirror, remote, scratch }, record, candidate);
      job.assertCurrent();
      return staging.ensurePushed(remote, branch, candidate.sha, pushed);
    }),
  );
  if ('pushed' in outcome) return undefined;
  if ('refused' in outcome)
    return { reason: `GitHub refused the push of ${short(candidate.sha)}.`, output: outcome.refused };
  const head = outcome.movedTo ? `is at ${short(outcome.movedTo)}, which Control did not push` : 'was deleted';
  return {
    reason: `${short(candidate.sha)} was not published: ${branch} ${head}, and Control overwrites nobody's commit.`,
  };
}

/** A pull request's head can trail the push for a moment. */
async function readBack({ api }: Origin, { signal }: Job, number: number, sha: string): Promise<GitHubPull> {
  for (let reads = 1; ; reads++) {
    const pull = await readPull(api, number);
    if (pull.headSha === sha || pull.state !== 'open') return pull;
    if (reads === READBACKS) throw new Error(`Pull request ${number} does not show ${short(sha)} yet.`);
    await sleep(READBACK_PAUSE_MS * reads, undefined, { signal });
  }
}
