import { measureChange } from '../../adapters/git/measure.ts';
import { mergeCommits } from '../../adapters/git/merge.ts';
import type { Mirror } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { readBranch } from '../../adapters/github/branch.ts';
import { ensureDequeued, ensureQueued, mergeHead } from '../../adapters/github/merging.ts';
import { methodFor } from '../../core/pull/merge-rules.ts';
import { isLive, type LiveRecord } from '../../core/record/record.ts';
import type { Head } from '../../core/record/work.ts';
import type { CommitInput } from '../../core/workflow-inputs.ts';
import { type BasePorts, fetchBase } from '../base.ts';
import { type CheckPorts, checkCommit, commandsFor } from '../checks.ts';
import type { Job } from '../job.ts';
import { withMirror } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { type DecidePorts, decideAgain } from '../read-github.ts';
import { withMergeLock } from './merge-lock.ts';

type MergePorts = BasePorts & CheckPorts & DecidePorts & Ports<'log'>;

/** Tests the head merged with the current base, then merges it. Returns false when another Issue has the merge lock. */
export async function merge(ports: MergePorts, outerJob: Job, input: CommitInput): Promise<boolean> {
  const { records } = ports;
  const { issue, sha } = input;
  const record = await records.load(issue);
  if (!isLive(record) || record.work.head?.sha !== sha || record.work.pull?.state !== 'open') return true;

  return withMergeLock(ports, outerJob, { repoId: issue.repoId, branch: record.work.pull.base }, async (job) => {
    const tested = await withMirror(ports, issue, (mirror, scratch) =>
      testMergeResult(ports, job, { record, sha, mirror, scratch }),
    );
    await noteHead(ports, input, tested);
    if (!tested.failsWithBase) await mergeIfAllowed(ports, job, input);
  });
}

async function noteHead(ports: Ports<'records'>, { issue, sha }: CommitInput, change: Partial<Head>): Promise<void> {
  const { records } = ports;
  await records.update(issue, ({ work }) => work?.head?.sha === sha && Object.assign(work.head, change));
}

async function testMergeResult(
  ports: BasePorts & CheckPorts & Ports<'records'>,
  job: Job,
  { record, sha, mirror, scratch }: { record: LiveRecord; sha: string; mirror: Mirror; scratch: string },
): Promise<Partial<Head>> {
  const { head, published } = record.work;
  const base = await fetchBase(ports, job, record, mirror);
  if ('hold' in base || head?.combined?.base === base.head) return {};
  await mirror.ensureCommit(base.remote, sha);
  const staging = await Staging.create(scratch, mirror, job.signal);
  // The policy may call more paths material than it did when the head was verified.
  const measure = await measureChange(staging, base.head, sha, base.policy.route);
  await ports.records.update(record, ({ work }) => {
    for (const verdict of [work?.verdict, work?.published]) if (verdict?.sha === sha) verdict.measure = measure;
  });
  const { tree, conflicts } = await mergeCommits(staging, sha, base.head);
  if (conflicts.length > 0) return { failsWithBase: true };

  const isKnown = published?.sha === sha && published.policyFrom === base.head && tree === (await staging.treeOf(sha));
  if (isKnown) return { combined: { base: base.head, tree, checks: published.checks } };

  const trial = await staging.git(['commit-tree', tree, '-p', sha, '-p', base.head, '-m', 'Try the merge']);
  const { commands } = await commandsFor(base.policy, staging, base.head, trial);
  const { checks } = await checkCommit(ports, { record, base, staging, scratch }, trial, commands);
  return checks.every(({ passed }) => passed)
    ? { combined: { base: base.head, tree, checks } }
    : { failsWithBase: true };
}

/** The tests may have taken a long time, so every merge rule is checked again first. */
async function mergeIfAllowed(ports: DecidePorts, job: Job, input: CommitInput): Promise<void> {
  const { step, record, snapshot } = await decideAgain(ports, job, input.issue);
  const { pull, about } = 'gone' in snapshot ? {} : snapshot;
  if (step.name !== 'merge' || step.aim !== 'proven' || step.sha !== input.sha || !pull || !about) return;

  const api = ports.github(record.repo, job);
  if (about.rules.mergeQueue || about.gate?.hasQueue) {
    await noteHead(ports, input, { enqueuing: true });
    await ensureQueued(api, pull.number, input.sha);
    await noteHead(ports, input, { enqueuing: undefined, queued: Date.now(), since: Date.now() });
    return;
  }
  const method = methodFor(about.rules.methods);
  // The merge call can name the head but not the base, so the base is read last of all.
  if (method && (await readBranch(api, pull.base)).sha === about.baseSha)
    await mergeHead(api, pull.number, input.sha, method);
}

export async function dequeue(ports: Ports<'records' | 'github'>, job: Job, input: CommitInput): Promise<void> {
  const { repo, work } = await ports.records.load(input.issue);
  if (work?.pull) await ensureDequeued(ports.github(repo, job), work.pull.number);
  await noteHead(ports, input, { enqueuing: undefined, queued: undefined });
}
