import { join } from 'node:path';
import { forkPoint } from '../../adapters/git/measure.ts';
import type { Mirror } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { ensureComment } from '../../adapters/github/comments.ts';
import { Providers } from '../../adapters/providers/providers.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { readResult, saveResult } from '../../adapters/store/results.ts';
import { buildCheckout, withoutSetUp } from '../../adapters/workspaces/build.ts';
import { Checkout } from '../../adapters/workspaces/checkout.ts';
import { failureIn } from '../../adapters/workspaces/commands.ts';
import { CHALLENGE_RESULT } from '../../config/agent-result.ts';
import {
  beginChallenge,
  chooseChallenger,
  findingId,
  handFindingsOver,
  handOff,
} from '../../core/contract/challenge.ts';
import { withProfile } from '../../core/contract/profile.ts';
import { issueName } from '../../core/names.ts';
import { unknownAgent } from '../../core/record/approve.ts';
import { type IssueRecord, isLive, type LiveRecord } from '../../core/record/record.ts';
import { challengeComment, findingText } from '../../core/wording/contract.ts';
import { challengeMarker } from '../../core/wording/markers.ts';
import { clip } from '../../core/wording/text.ts';
import type { CommitInput } from '../../core/workflow-inputs.ts';
import { type BasePorts, fetchBase } from '../base.ts';
import type { CheckPorts } from '../checks.ts';
import type { Job } from '../job.ts';
import { withMirror } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { callWithReceipt } from '../provider-call.ts';
import { scrubbed } from '../stored-text.ts';

type ChallengePorts = BasePorts & CheckPorts & Ports<'records' | 'mirrors' | 'callProvider'>;

/** The provider has the checkout for whatever does not fit. */
const MAX_DIFF_CHARACTERS = 200_000;

type Change = (record: LiveRecord) => void;

/** Chooses who reviews the head and asks them. Once there are findings, shows them and hands them to the coordinator. */
export async function challenge(ports: ChallengePorts, job: Job, { issue, sha }: CommitInput): Promise<void> {
  const { records } = ports;
  const isUnbegun = (record: IssueRecord): record is LiveRecord =>
    isLive(record) && record.work.head?.sha === sha && !record.work.challenge && !record.work.hold;
  let record = await records.load(issue);
  if (isUnbegun(record)) {
    const subject = record;
    const change = await withMirror(ports, issue, (mirror, scratch) =>
      begin(ports, job, { record: subject, sha, mirror, scratch }),
    );
    record = await records.update(issue, (current) => {
      job.assertCurrent();
      if (isUnbegun(current)) change(current);
    });
  }
  if (isLive(record)) await showFindings(ports, job, record);
}

async function begin(
  ports: ChallengePorts,
  job: Job,
  { record, sha, mirror, scratch }: { record: LiveRecord; sha: string; mirror: Mirror; scratch: string },
): Promise<Change> {
  const { sandbox } = ports;
  const scope = (await ports.served.listedName(record.repoId, record.repo)) ?? record.repo;
  const { agents } = withProfile(ports.config, record.run);
  const base = await fetchBase(ports, job, record, mirror);
  if ('hold' in base) return ({ work }) => Object.assign(work, base);
  const agent = base.policy.challenger ?? chooseChallenger(record.run.agent, agents);
  const missing = unknownAgent(agent, agents);
  if (missing) return ({ work }) => handOff(work, missing);
  const resolution = await new Providers(ports.config).resolve({
    capability: 'review',
    scope,
    agentKind: agents[agent]?.kind,
  });
  if ('handoff' in resolution) return ({ work }) => handOff(work, resolution.handoff);

  await mirror.ensureCommit(base.remote, sha);
  const staging = await Staging.create(scratch, mirror, job.signal);
  const baseSha = await forkPoint(staging, base.head, sha).catch(() => base.head);
  const { chosen: provider } = resolution;
  if (provider.class === 'native' || provider.class === 'bundled')
    return (current) => beginChallenge(current, current.work, { sha, baseSha, provider, agent });

  const checkout = new Checkout({ folder: join(scratch, 'checkout'), scratch, sandbox, mirror, env: {} });
  const wanted = { commit: sha, branch: record.work.branch, policy: withoutSetUp(base.policy), signal: job.signal };
  const built = await buildCheckout(ports, { checkout, upstream: base.upstream, ...wanted });
  if (failureIn(built)) return ({ work }) => handOff(work, built.advice);
  const diff = clip(await staging.git(['diff-tree', '-p', baseSha, sha]), MAX_DIFF_CHARACTERS);
  const input = { issue: issueName(record), title: record.work.title, baseSha, headSha: sha, diff };
  const answer = await callWithReceipt(ports, record, provider.name, {
    capability: 'review',
    scope,
    input,
    workspace: checkout.treeFolder,
    signal: job.signal,
  });
  const parsed =
    'output' in answer ? CHALLENGE_RESULT.parse({ status: 'done', ...answer.output }) : { problem: answer.failure };
  if ('problem' in parsed) return ({ work }) => handOff(work, parsed.problem);

  const { fence } = await ports.records.update(record, (current) => {
    job.assertCurrent();
    current.fence += 1;
  });
  await saveResult(ports, record, fence, scrubbed(ports, parsed.result));
  const made = { sha, baseSha, provider, result: fence };
  return (current) => beginChallenge(current, current.work, made);
}

async function showFindings(ports: Ports<'records' | 'store' | 'github'>, job: Job, record: LiveRecord): Promise<void> {
  const { challenge: made, pull } = record.work;
  if (!pull || made?.result === undefined || made.findings !== undefined) return;
  const result = await readResult(ports, record, made.result);
  if (!result?.findings) throw new Error("The store has lost the challenge's findings.");
  const { summary, findings } = result;
  for (const [index, finding] of findings.entries())
    await saveMessage(ports.store, record, findingId(index), findingText(finding));

  const body = challengeComment(made, summary, findings);
  const id = await ensureComment(ports.github(record.repo, job), {
    issue: pull.number,
    marker: challengeMarker(made.result),
    body,
  });
  await ports.records.update(record, ({ work }) => {
    if (work?.challenge && work.challenge.result === made.result)
      handFindingsOver(work, work.challenge, findings.length, `${pull.url}#issuecomment-${id}`);
  });
}
