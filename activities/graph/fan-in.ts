import { join } from 'node:path';
import { changesBetween, matcher } from '../../adapters/git/changes.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { withProfile } from '../../core/contract/profile.ts';
import { advanceGraph, runnableFanIn } from '../../core/graph/advance.ts';
import {
  focusedChecksOf,
  integrate,
  meetConflict,
  mendWhole,
  moveBase,
  rejectOverlap,
} from '../../core/graph/fan-in.ts';
import { type Graph, type GraphNode, writersAmong } from '../../core/graph/state.ts';
import { type IssueRecord, isLive, type LiveRecord } from '../../core/record/record.ts';
import { keys } from '../../core/store-keys.ts';
import { describeCheck } from '../../core/wording/checks.ts';
import { commitMessage } from '../../core/wording/comments.ts';
import { graphSummary } from '../../core/wording/graph.ts';
import { sentBackNote } from '../../core/wording/node-prompt.ts';
import { type AttemptInput, type AttemptOutcome, OVER } from '../../core/workflow-inputs.ts';
import { type Base, type BasePorts, fetchBase } from '../base.ts';
import { type CheckPorts, checkCommit } from '../checks.ts';
import type { Job } from '../job.ts';
import { withMirror } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { whileWanted } from '../record-watch.ts';
import { compose, importCommit, type StagingArea } from './compose.ts';

type FanInPorts = BasePorts & CheckPorts & Ports<'records' | 'mirrors' | 'log'>;

/** What the fan-in found, to be applied to the newest record. */
type Finding = (record: LiveRecord, graph: Graph) => void;

/**
 * Joins the nodes' work on the base as it is now. It runs only while every node has passed, and a message that wakes
 * one of them ends it. It holds a slot, because the nodes' focused checks need their resources.
 */
export async function fanIn(ports: FanInPorts, job: Job, { issue, session }: AttemptInput): Promise<AttemptOutcome> {
  const { records, config } = ports;
  const isOpen = (record: IssueRecord): record is LiveRecord =>
    isLive(record) && runnableFanIn(record.work) === session;
  const record = await records.update(issue, (current) => {
    job.assertCurrent();
    if (isOpen(current)) current.fence += 1;
  });
  if (!isOpen(record) || !record.work.graph) return OVER;
  const { graph } = record.work;
  const isWanted = (current: IssueRecord): current is LiveRecord => isOpen(current) && current.fence === record.fence;

  try {
    const finding = await whileWanted(ports, record, isWanted, ({ unwanted }) =>
      withMirror(ports, issue, async (mirror, scratch): Promise<Finding> => {
        const signal = AbortSignal.any([job.signal, unwanted]);
        const base = await fetchBase(ports, { ...job, signal }, record, mirror);
        if ('hold' in base) return ({ work }) => Object.assign(work, base);
        const staging = await Staging.create(scratch, mirror, signal);
        return joinAll({ ports, issue, mirror, remote: base.remote, staging, scratch }, record, graph, base);
      }),
    );
    await records.update(issue, (current) => {
      if (!finding || !isWanted(current) || !current.work.graph) return;
      delete current.work.graph.fanIn;
      finding(current, current.work.graph);
      advanceGraph(current, current.work, withProfile(config, current.run).budget);
    });
    return OVER;
  } catch (error) {
    if (job.signal.aborted) return { outcome: 'interrupted' };
    throw error;
  }
}

async function joinAll(area: StagingArea<FanInPorts>, record: LiveRecord, graph: Graph, base: Base): Promise<Finding> {
  const { ports, staging } = area;
  const stale = await staleNodes(area, graph, base.head);
  const written = await writtenPaths(area, graph);
  const rejects = (current: Graph): boolean =>
    moveBase(current, base.head, ({ spec }) => stale.includes(spec.id)) ||
    rejectOverlap(current, ({ spec }) => written.get(spec.id) ?? []);
  const unlessRejected = (finding: Finding): Finding => {
    return (current, newest) => rejects(newest) || finding(current, newest);
  };
  if (rejects(structuredClone(graph))) return (_current, newest) => rejects(newest);

  const moment = { base: base.head, agent: record.run.agent, now: Date.now() };
  const { sha, culprit } = await compose(area, base.head, writersAmong(graph.nodes));
  if (culprit) return unlessRejected((_current, newest) => meetConflict(newest, culprit, undefined, moment));

  const { fence } = record;
  const summary = graphSummary(graph);
  await saveResult(ports, record, fence, { status: 'done', summary, question: '', feedback: [] });
  const [tree, baseTree] = await staging.treesOf(sha, base.head);
  if (tree === baseTree) return unlessRejected(({ work }, newest) => integrate(work, newest, fence));

  const file = join(area.scratch, 'candidate.bundle');
  const parents = [base.head];
  const commit = await staging.commit(tree, parents, commitMessage(record.work.title, record.number, summary), file);
  // On a checkout of their own, as they may be an agent's commands, and must not touch what `verify` sees.
  const ctx = { record, base, staging, scratch: area.scratch };
  const { checks, output, advice } = await checkCommit(ports, ctx, commit, focusedChecksOf(graph));
  const failed = checks.find(({ passed }) => !passed);
  if (failed) {
    const what = describeCheck(failed);
    const note = `whole-${fence}`;
    const text = sentBackNote(`With all writers' changes together, ${what}`, [output, advice].join('\n'));
    await saveMessage(ports.store, record, note, `${text}\n\nYou may now write wherever any writer may.`);
    return unlessRejected((_current, newest) => mendWhole(newest, note, what, ports.config.budget, moment));
  }

  const bundle = keys.candidate(record, commit);
  await ports.store.upload(bundle, file);
  const made = { candidate: { sha: commit, parents, result: fence }, footing: { fence, base: base.head, bundle } };
  return unlessRejected(({ work }, newest) => integrate(work, newest, fence, made));
}

/** Each node began on the base of its own time. */
async function staleNodes({ mirror, remote, staging }: StagingArea, { nodes }: Graph, head: string): Promise<string[]> {
  const stale: string[] = [];
  for (const { spec, footing } of nodes) {
    if (!footing || footing.base === head) continue;
    await mirror.ensureCommit(remote, footing.base);
    const matches = matcher(spec.staleIf);
    if ((await changesBetween(staging, footing.base, head)).some(({ path }) => matches(path))) stale.push(spec.id);
  }
  return stale;
}

async function writtenPaths(area: StagingArea, { nodes }: Graph): Promise<Map<string, string[]>> {
  const pathsOf = async ({ result }: GraphNode): Promise<string[]> => {
    if (!result?.change) return [];
    await importCommit(area, result.change);
    return (await changesBetween(area.staging, result.change.start, result.change.sha)).map(({ path }) => path);
  };
  const written = new Map<string, string[]>();
  for (const node of nodes) written.set(node.spec.id, await pathsOf(node));
  return written;
}
