import { forkPoint } from '../../adapters/git/measure.ts';
import { ensureComment } from '../../adapters/github/comments.ts';
import { chooseProvider } from '../../adapters/providers/providers.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { readResult } from '../../adapters/store/results.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import {
  awaitingChallenge,
  type ChallengeEvent,
  cannotChallenge,
  chooseChallenger,
  newestReview,
} from '../../core/contract/challenge.ts';
import { findingId, findingsAnswered } from '../../core/contract/findings.ts';
import type { ChallengeReview } from '../../core/contract/state.ts';
import { unknownAgent } from '../../core/issue/approve.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import type { Blocker } from '../../core/issue/state.ts';
import { withProfile } from '../../core/profile.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { challengeComment, findingText, recheckComment } from '../../core/wording/challenge.ts';
import { challengeMarker } from '../../core/wording/markers.ts';
import type { Job } from '../job.ts';
import { type OnBase, withBase } from '../origin.ts';
import { harmlessReview } from '../stored-text.ts';
import { askProvider, type ChallengePorts } from './provider-review.ts';

/** Chooses who reviews the head, or rechecks it, and asks them. Once there are findings, posts them. */
export async function challenge(ports: ChallengePorts, job: Job, { issue, sha }: CommitInput): Promise<StepEnd> {
  const record = await ports.records.load(issue);
  let begun = NOT_NEEDED;
  if (isActive(record) && awaitingChallenge(record, { sha })) {
    const found = await withBase(ports, job, record, (ctx) => begin(ctx, record.run.agent, sha));
    const event: ChallengeEvent = 'type' in found ? found : { type: 'challenge-blocked', sha, ...found };
    begun = await ports.records.endStep(issue, event, job);
  }
  return (await showFindings(ports, job, await ports.records.load(issue))) ?? begun;
}

async function begin(ctx: OnBase<ChallengePorts>, author: string, sha: string): Promise<ChallengeEvent> {
  const { ports, record, mirror, remote, staging, base } = ctx;
  const cannot = (why: string): ChallengeEvent => ({
    type: 'challenge-blocked',
    sha,
    blocker: cannotChallenge(record.work, why),
  });
  const scope = (await ports.served.listedName(record.repoId, record.repo)) ?? record.repo;
  const { agents } = withProfile(ports.config, record.run);
  const agent = base.policy.challenger ?? chooseChallenger(author, agents);
  const missing = unknownAgent(agent, agents);
  if (missing) return cannot(missing);
  const need = { capability: 'review', scope, agentKind: agents[agent]?.kind } as const;
  const resolution = await chooseProvider(ports.config, need);
  if ('handoff' in resolution) return cannot(resolution.handoff);

  await mirror.ensureCommit(remote, sha);
  const baseSha = await forkPoint(staging, base.head, sha).catch(() => base.head);
  const { chosen: provider } = resolution;
  const isAgent = provider.class === 'native' || provider.class === 'bundled';
  return { type: 'challenge-began', sha, baseSha, provider, agent: isAgent ? agent : undefined };
}

async function showFindings(ports: ChallengePorts, job: Job, record: IssueRecord): Promise<StepEnd | undefined> {
  const { work } = record;
  const { pull } = work.delivery;
  const review = newestReview(work);
  if (!isActive(record) || !pull || review?.result === undefined || review.findings !== undefined) return undefined;
  const { result } = review;
  const found = await resultOf(ports, job, record, review, result);
  if ('blocker' in found) return ports.records.endStep(record, { type: 'challenge-failed', result, ...found }, job);

  const { findings = [] } = found;
  const shown = await harmlessReview(ports, found);
  const isRecheck = review !== work.challenge;
  if (!isRecheck)
    for (const [index, finding] of findings.entries())
      await saveMessage(ports.store, record, findingId(index), findingText(finding));
  const body = isRecheck
    ? recheckComment(review, findingsAnswered(work, 'fixed'), shown.summary, shown.findings)
    : challengeComment(review, shown.summary, shown.findings);
  const comment = { issue: pull.number, marker: challengeMarker(result), body };
  const id = await ensureComment(ports.github(record.repo, job), comment);
  const url = `${pull.url}#issuecomment-${id}`;
  return ports.records.endStep(record, { type: 'findings-posted', result, count: findings.length, url });
}

/** An agent's is stored by its session. A provider is asked unless its answer is stored too. */
async function resultOf(
  ports: ChallengePorts,
  job: Job,
  record: IssueRecord,
  review: ChallengeReview,
  number: number,
): Promise<AgentResult | { blocker: Blocker }> {
  const stored = await readResult(ports, record, number);
  if (stored?.findings) return stored;
  if (review.agent !== undefined) return { blocker: cannotChallenge(record.work, 'The store has lost its findings.') };
  return withBase(ports, job, record, (ctx) => askProvider(ctx, job, review, number));
}
