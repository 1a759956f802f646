import { join } from 'node:path';
import { changesBetween, matcher } from '../../adapters/git/changes.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { dueFanIn } from '../../core/graph/events.ts';
import { type FanInEnd, type FanInFacts, focusedChecksOf, rejectNodes } from '../../core/graph/fan-in.ts';
import { type Graph, writersAmong } from '../../core/graph/state.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import { type AttemptInput, type AttemptOutcome, NOT_NEEDED, over } from '../../core/step.ts';
import { keys } from '../../core/store-keys.ts';
import { describeCheck } from '../../core/wording/checks.ts';
import { commitMessage } from '../../core/wording/description.ts';
import { graphSummary } from '../../core/wording/graph.ts';
import { sentBackNote } from '../../core/wording/node-prompt.ts';
import { type CheckContext, type CheckPorts, checkCommit } from '../checks.ts';
import { makeCommit } from '../commit.ts';
import type { Job } from '../job.ts';
import { type BasePorts, type OnBase, withBase } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { unlessInterrupted, whileWanted } from '../record-watch.ts';
import { compose, stageChange } from './compose.ts';
import { judgedSoFar } from './judged.ts';

type FanInPorts = BasePorts & CheckPorts & Ports<'records' | 'mirrors' | 'log'>;

/**
 * Joins the nodes' work on the base as it is now. It runs only while every node has passed, and a message that wakes
 * one of them ends it. It holds a slot, because the nodes' focused checks need their resources.
 */
export async function fanIn(ports: FanInPorts, job: Job, { issue, session }: AttemptInput): Promise<AttemptOutcome> {
  const { record } = await ports.records.apply(issue, { type: 'fan-in-started', session }, job);
  const graph = dueFanIn(record, { session });
  if (!graph || !isActive(record)) return over(NOT_NEEDED);
  const attempt = record.lastAttempt;
  const isWanted = (current: IssueRecord): unknown => current.lastAttempt === attempt && dueFanIn(current, { session });

  const outcome = whileWanted(ports, job, record, isWanted, async (watched) => {
    const found = await withBase(ports, watched, record, (ctx) => joinAll(ctx, graph));
    const end: FanInEnd = 'kind' in found ? found : { kind: 'blocked', ...found };
    return over(await ports.records.endStep(issue, { type: 'fan-in-ended', session, attempt, end }));
  });
  return unlessInterrupted(job, outcome);
}

async function joinAll(ctx: OnBase<FanInPorts>, graph: Graph): Promise<FanInEnd> {
  const { ports, record, staging, base } = ctx;
  const facts = { base: base.head, stale: await staleNodes(ctx, graph), written: await writtenPaths(ctx, graph) };
  if (rejectNodes(structuredClone(graph), facts)) return { kind: 'nodes-rejected', ...facts };
  const { sha, culprit } = await compose(ctx, base.head, writersAmong(graph.nodes));
  if (culprit) return { kind: 'conflict', writer: culprit, ...facts };

  const attempt = record.lastAttempt;
  const summary = graphSummary(graph);
  await saveResult(ports, record, attempt, { status: 'done', summary, question: '', feedback: [] });
  const [tree, baseTree] = await staging.treesOf(sha, base.head);
  if (tree === baseTree) return { kind: 'integrated', ...facts };

  const file = join(ctx.scratch, 'candidate.bundle');
  const parents = [base.head];
  const message = commitMessage(record.work.title, record.number, '');
  const commit = await makeCommit(ctx, { tree, parents, message, signsOff: base.policy.sign_off }, file);
  // On a checkout of their own, as they may be an agent's commands, and must not touch what `verify` sees.
  const { checks, output, advice } = await checkCommit(ctx, commit, focusedChecksOf(graph), {
    purpose: { kind: 'fan-in', sha: commit },
  });
  const failed = checks.find(({ passed }) => !passed);
  if (failed) {
    const what = describeCheck(failed);
    const note = `whole-${attempt}`;
    const text = sentBackNote(`With all writers' changes together, ${what}`, [output, advice].join('\n'));
    await saveMessage(ports.store, record, note, `${text}\n\nYou may now write wherever any writer may.`);
    return { kind: 'checks-failed', note, reason: what, ...facts };
  }

  const bundle = keys.candidate(record, commit);
  await ports.store.upload(bundle, file);
  const startingCommit = { attempt, base: base.head, bundle };
  const judged = await judgedSoFar(ctx, graph);
  const made = { candidate: { sha: commit, parents, result: attempt }, startingCommit, judged };
  return { kind: 'integrated', made, ...facts };
}

/** Each node began on the base of its own time. */
async function staleNodes(ctx: CheckContext, { nodes }: Graph): Promise<string[]> {
  const { mirror, remote, staging } = ctx;
  const { head } = ctx.base;
  const stale: string[] = [];
  for (const { spec, startingCommit } of nodes) {
    if (!startingCommit || startingCommit.base === head) continue;
    await mirror.ensureCommit(remote, startingCommit.base);
    const matches = matcher(spec.staleIf);
    if ((await changesBetween(staging, startingCommit.base, head)).some(({ path }) => matches(path)))
      stale.push(spec.id);
  }
  return stale;
}

async function writtenPaths(ctx: CheckContext, { nodes }: Graph): Promise<FanInFacts['written']> {
  const written: FanInFacts['written'] = {};
  for (const { spec, result } of nodes) {
    const change = result?.change;
    if (change) await stageChange(ctx, change);
    const changes = change ? await changesBetween(ctx.staging, change.start, change.sha) : [];
    written[spec.id] = changes.map(({ path }) => path);
  }
  return written;
}
