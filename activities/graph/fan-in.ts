import { join } from 'node:path';
import { changesBetween, matcher } from '../../adapters/git/changes.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { dueFanIn } from '../../core/graph/events.ts';
import { type FanInEnd, type FanInFacts, focusedChecksOf, rejectNodes } from '../../core/graph/fan-in.ts';
import { type Graph, type GraphNode, writersAmong } from '../../core/graph/state.ts';
import { type ActiveRecord, type IssueRecord, isActive } from '../../core/issue/record.ts';
import { NOT_NEEDED } from '../../core/step.ts';
import { keys } from '../../core/store-keys.ts';
import { describeCheck } from '../../core/wording/checks.ts';
import { commitMessage } from '../../core/wording/comments.ts';
import { graphSummary } from '../../core/wording/graph.ts';
import { sentBackNote } from '../../core/wording/node-prompt.ts';
import { type AttemptInput, type AttemptOutcome, over } from '../../core/workflow-inputs.ts';
import { type Base, type BasePorts, fetchBase } from '../base.ts';
import { type CheckPorts, checkCommit } from '../checks.ts';
import type { Job } from '../job.ts';
import { withMirror } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { whileWanted } from '../record-watch.ts';
import { compose, importCommit, type StagingArea } from './compose.ts';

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
  const isWanted = (current: IssueRecord): boolean =>
    current.lastAttempt === attempt && !!dueFanIn(current, { session });

  try {
    const end = await whileWanted(ports, record, isWanted, ({ unwanted }) =>
      withMirror(ports, issue, async (mirror, scratch): Promise<FanInEnd> => {
        const signal = AbortSignal.any([job.signal, unwanted]);
        const base = await fetchBase(ports, { ...job, signal }, record, mirror);
        if ('blocker' in base) return { kind: 'blocked', ...base };
        const staging = await Staging.create(scratch, mirror, signal);
        return joinAll({ ports, issue, mirror, remote: base.remote, staging, scratch }, record, graph, base);
      }),
    );
    return over(end ? await ports.records.endStep(issue, { type: 'fan-in-ended', session, attempt, end }) : NOT_NEEDED);
  } catch (error) {
    if (job.signal.aborted) return { outcome: 'interrupted' };
    throw error;
  }
}

async function joinAll(
  area: StagingArea<FanInPorts>,
  record: ActiveRecord,
  graph: Graph,
  base: Base,
): Promise<FanInEnd> {
  const { ports, staging } = area;
  const facts = {
    base: base.head,
    stale: await staleNodes(area, graph, base.head),
    written: await writtenPaths(area, graph),
  };
  if (rejectNodes(structuredClone(graph), facts)) return { kind: 'nodes-rejected', ...facts };
  const { sha, culprit } = await compose(area, base.head, writersAmong(graph.nodes));
  if (culprit) return { kind: 'conflict', writer: culprit, ...facts };

  const attempt = record.lastAttempt;
  const summary = graphSummary(graph);
  await saveResult(ports, record, attempt, { status: 'done', summary, question: '', feedback: [] });
  const [tree, baseTree] = await staging.treesOf(sha, base.head);
  if (tree === baseTree) return { kind: 'integrated', ...facts };

  const file = join(area.scratch, 'candidate.bundle');
  const parents = [base.head];
  const commit = await staging.commit(tree, parents, commitMessage(record.work.title, record.number, summary), file);
  // On a checkout of their own, as they may be an agent's commands, and must not touch what `verify` sees.
  const ctx = { record, base, staging, scratch: area.scratch };
  const { checks, output, advice } = await checkCommit(ports, ctx, commit, focusedChecksOf(graph));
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
  const made = {
    candidate: { sha: commit, parents, result: attempt },
    startingCommit: { attempt, base: base.head, bundle },
  };
  return { kind: 'integrated', made, ...facts };
}

/** Each node began on the base of its own time. */
async function staleNodes({ mirror, remote, staging }: StagingArea, { nodes }: Graph, head: string): Promise<string[]> {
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

async function writtenPaths(area: StagingArea, { nodes }: Graph): Promise<FanInFacts['written']> {
  const pathsOf = async ({ result }: GraphNode): Promise<string[]> => {
    if (!result?.change) return [];
    await importCommit(area, result.change);
    return (await changesBetween(area.staging, result.change.start, result.change.sha)).map(({ path }) => path);
  };
  const written: FanInFacts['written'] = {};
  for (const node of nodes) written[node.spec.id] = await pathsOf(node);
  return written;
}
