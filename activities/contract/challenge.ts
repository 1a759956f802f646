import { join } from 'node:path';
import { forkPoint } from '../../adapters/git/measure.ts';
import { ensureComment } from '../../adapters/github/comments.ts';
import { chooseProvider } from '../../adapters/providers/providers.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { readResult, saveResult } from '../../adapters/store/results.ts';
import { buildCheckout, withoutSetUp } from '../../adapters/workspaces/build.ts';
import { Checkout } from '../../adapters/workspaces/checkout.ts';
import { failureIn } from '../../adapters/workspaces/commands.ts';
import { CHALLENGE_RESULT } from '../../config/agent-result.ts';
import {
  awaitingChallenge,
  type ChallengeEvent,
  cannotChallenge,
  chooseChallenger,
  findingId,
} from '../../core/contract/challenge.ts';
import { unknownAgent } from '../../core/issue/approve.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import { issueName } from '../../core/names.ts';
import { withProfile } from '../../core/profile.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { challengeComment, findingText } from '../../core/wording/contract.ts';
import { challengeMarker } from '../../core/wording/markers.ts';
import { clip } from '../../core/wording/text.ts';
import type { CheckPorts } from '../checks.ts';
import type { Job } from '../job.ts';
import { type BasePorts, type OnBase, withBase } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { callWithReceipt } from '../provider-call.ts';
import { scrubbed } from '../stored-text.ts';

type ChallengePorts = BasePorts & CheckPorts & Ports<'records' | 'mirrors' | 'callProvider'>;

/** The provider has the checkout for whatever does not fit. */
const MAX_DIFF_CHARACTERS = 200_000;

/** Chooses who reviews the head and asks them. Once there are findings, shows them and hands them to the coordinator. */
export async function challenge(ports: ChallengePorts, job: Job, { issue, sha }: CommitInput): Promise<StepEnd> {
  const record = await ports.records.load(issue);
  let begun = NOT_NEEDED;
  if (isActive(record) && awaitingChallenge(record, { sha })) {
    const found = await withBase(ports, job, record, (ctx) => begin(ctx, job, record.run.agent, sha));
    const event: ChallengeEvent = 'type' in found ? found : { type: 'challenge-blocked', sha, ...found };
    begun = await ports.records.endStep(issue, event, job);
  }
  return (await showFindings(ports, job, await ports.records.load(issue))) ?? begun;
}

async function begin(ctx: OnBase<ChallengePorts>, job: Job, author: string, sha: string): Promise<ChallengeEvent> {
  const { ports, record, mirror, remote, staging, scratch, base } = ctx;
  const { sandbox } = ports;
  const cannot = (why: string): ChallengeEvent => ({ type: 'challenge-blocked', sha, blocker: cannotChallenge(why) });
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
  if (provider.class === 'native' || provider.class === 'bundled')
    return { type: 'challenge-began', sha, baseSha, provider, agent };

  const checkout = new Checkout({ folder: join(scratch, 'checkout'), scratch, sandbox, mirror, env: {} });
  const wanted = { commit: sha, branch: record.work.branch, policy: withoutSetUp(base.policy), signal: job.signal };
  const built = await buildCheckout(ports, { checkout, upstream: base.upstream, ...wanted });
  if (failureIn(built)) return cannot(built.advice);
  const diff = clip(await staging.git(['diff-tree', '-p', baseSha, sha]), MAX_DIFF_CHARACTERS);
  const input = { issue: issueName(record), title: record.work.title, baseSha, headSha: sha, diff };
  const request = { capability: 'review', scope, input, workspace: checkout.treeFolder, signal: job.signal } as const;
  const answer = await callWithReceipt(ports, record, provider.name, request);
  const parsed =
    'output' in answer ? CHALLENGE_RESULT.parse({ status: 'done', ...answer.output }) : { problem: answer.failure };
  if ('problem' in parsed) return cannot(parsed.problem);

  const result = (await ports.records.apply(record, { type: 'attempt-reserved' }, job)).record.lastAttempt;
  await saveResult(ports, record, result, scrubbed(ports, parsed.result));
  return { type: 'challenge-began', sha, baseSha, provider, result };
}

async function showFindings(ports: ChallengePorts, job: Job, record: IssueRecord): Promise<StepEnd | undefined> {
  const { challenge: made, delivery } = record.work;
  const { pull } = delivery;
  if (!isActive(record) || !pull || made?.result === undefined || made.findings !== undefined) return undefined;
  const result = await readResult(ports, record, made.result);
  if (!result?.findings) throw new Error("The store has lost the challenge's findings.");
  const { summary, findings } = result;
  for (const [index, finding] of findings.entries())
    await saveMessage(ports.store, record, findingId(index), findingText(finding));

  const body = challengeComment(made, summary, findings);
  const comment = { issue: pull.number, marker: challengeMarker(made.result), body };
  const id = await ensureComment(ports.github(record.repo, job), comment);
  const url = `${pull.url}#issuecomment-${id}`;
  return ports.records.endStep(record, { type: 'findings-posted', result: made.result, count: findings.length, url });
}
