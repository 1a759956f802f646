import { forkPointIfAny, measureFrom } from '../../adapters/git/measure.ts';
import { mergeCommits } from '../../adapters/git/merge.ts';
import { readBranch } from '../../adapters/github/branch.ts';
import { ensureDequeued, ensureQueued, mergeHead } from '../../adapters/github/merging.ts';
import type { PullEvent } from '../../core/issue/events.ts';
import { isActive } from '../../core/issue/record.ts';
import { reportChecks } from '../../core/pull/after-merge.ts';
import { methodFor } from '../../core/pull/merge-rules.ts';
import { type CommitInput, MERGE_LOCK_HELD, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { type CheckPorts, checkCommit, commandsFor } from '../checks.ts';
import { examineChange } from '../evidence/examine.ts';
import type { Job } from '../job.ts';
import { type BasePorts, type OnBase, withBase } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { type DecidePorts, decideAgain } from '../read-github.ts';
import { withMergeLock } from './merge-lock.ts';

type MergePorts = BasePorts & CheckPorts & DecidePorts & Ports<'log'>;

/** Tests the head merged with the current base, then merges it. Only one Issue at a time does so for a base. */
export async function merge(ports: MergePorts, outerJob: Job, input: CommitInput): Promise<StepEnd> {
  const { issue, sha } = input;
  const record = await ports.records.load(issue);
  const { delivery } = record.work;
  if (!isActive(record) || delivery.head?.sha !== sha || delivery.state !== 'open') return NOT_NEEDED;

  const lock = { repoId: issue.repoId, branch: delivery.pull.base };
  const ended = await withMergeLock(ports, outerJob, lock, async (job) => {
    const tested = await withBase(ports, job, record, (ctx) => testMergeResult(ctx, sha));
    if (tested && 'type' in tested) {
      const ended = await ports.records.endStep(issue, tested);
      if (tested.type === 'merge-result-failed') return ended;
    }
    return mergeIfAllowed(ports, job, input);
  });
  return ended ?? MERGE_LOCK_HELD;
}

/** Undefined when this head was tested with this base before. */
async function testMergeResult(ctx: OnBase<MergePorts>, sha: string): Promise<PullEvent | undefined> {
  const { ports, record, mirror, remote, staging, base } = ctx;
  const { head, verdict } = record.work.delivery;
  if (head?.mergeResult?.base === base.head && verdict?.examination) return undefined;
  await mirror.ensureCommit(remote, sha);
  // The policy may call more paths material than it did when the head was verified.
  const fork = await forkPointIfAny(staging, base.head, sha);
  const measure = await measureFrom(staging, fork, sha, base.policy.route);
  const examination =
    verdict?.examination ??
    (await examineChange(ctx, { fork, sha, ...(await commandsFor(ctx, fork, sha)), results: [] }));
  await ports.records.apply(record, { type: 'head-measured', sha, measure, examination });
  const { tree, conflicts } = await mergeCommits(staging, sha, base.head);
  if (conflicts.length > 0) return { type: 'merge-result-failed', sha };

  const isKnown = verdict?.sha === sha && verdict.policyFrom === base.head && tree === (await staging.treeOf(sha));
  if (isKnown) return { type: 'merge-result-passed', sha, result: { base: base.head, tree, checks: verdict.checks } };

  const trial = await staging.git(['commit-tree', tree, '-p', sha, '-p', base.head, '-m', 'Try the merge']);
  const { commands } = await commandsFor(ctx, base.head, trial);
  const { checks } = await checkCommit(ctx, trial, commands, { purpose: { kind: 'merge', sha } });
  return checks.every(({ passed }) => passed)
    ? { type: 'merge-result-passed', sha, result: { base: base.head, tree, checks } }
    : { type: 'merge-result-failed', sha };
}

/** The tests may have taken a long time, so every merge rule is checked again first. */
async function mergeIfAllowed(ports: DecidePorts, job: Job, { issue, sha }: CommitInput): Promise<StepEnd> {
  const { step, reason, record, snapshot } = await decideAgain(ports, job, issue);
  const { pull, about } = 'gone' in snapshot ? {} : snapshot;
  if (step.name !== 'merge' || step.aim !== 'proven' || step.sha !== sha || !pull || !about)
    return { ended: 'not-merged', summary: reason };

  const api = ports.github(record.repo, job);
  if (about.rules.mergeQueue || about.gate?.hasQueue) {
    await ports.records.apply(issue, { type: 'entering-merge-queue', sha });
    await ensureQueued(api, pull.number, sha);
    return ports.records.endStep(issue, { type: 'entered-merge-queue', sha });
  }
  const method = methodFor(about.rules.methods);
  // The merge call can name the head but not the base, so the base is read last of all.
  if (!method || (await readBranch(api, pull.base)).sha !== about.baseSha)
    return { ended: 'not-merged', summary: `${pull.base} has just moved.` };
  if (await mergeHead(api, pull.number, sha, method))
    await ports.records.apply(issue, { type: 'merge-accepted', sha, checks: reportChecks(about.head) });
  return { ended: 'merge-requested', summary: `Pull request ${pull.number}, with the method ${method}.` };
}

export async function dequeue(ports: Ports<'records' | 'github'>, job: Job, input: CommitInput): Promise<StepEnd> {
  const { issue, sha } = input;
  const { repo, work } = await ports.records.load(issue);
  if (work.delivery.pull) await ensureDequeued(ports.github(repo, job), work.delivery.pull.number);
  return ports.records.endStep(issue, { type: 'left-merge-queue', sha });
}
