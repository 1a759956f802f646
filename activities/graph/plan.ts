import { readTask, saveMessage } from '../../adapters/store/messages.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import { parseGraphBlock } from '../../config/graph.ts';
import { needsAcceptance } from '../../core/graph/acceptance.ts';
import type { GraphEvent, Revision } from '../../core/graph/events.ts';
import { hasParallelWork } from '../../core/graph/order.ts';
import { type GraphPlan, whyTooLateToSplit } from '../../core/graph/plan.ts';
import { replanProblem } from '../../core/graph/replan.ts';
import { openSessions } from '../../core/graph/rules.ts';
import { type GraphDraft, isSameSpec, type NodeSpec } from '../../core/graph/spec.ts';
import { activeGraph, findNode, type Graph } from '../../core/graph/state.ts';
import { type Checked, validateGraph } from '../../core/graph/validate.ts';
import type { SessionEnd, Unfinished } from '../../core/issue/events.ts';
import { type ActiveRecord, type IssueRecord, isActive } from '../../core/issue/record.ts';
import { MAX_BLOCKER_OUTPUT } from '../../core/issue/state.ts';
import type { IssueRef } from '../../core/names.ts';
import type { PlanEvent } from '../../core/plan/events.ts';
import { policyWantsPlan } from '../../core/plan/policy.ts';
import { isPlanning } from '../../core/plan/state.ts';
import { NOT_NEEDED, type NodeSession, type StepEnd } from '../../core/step.ts';
import { linearNote } from '../../core/wording/coordinator-prompt.ts';
import { clip, oneLine } from '../../core/wording/text.ts';
import { shortDigest } from '../digest.ts';
import type { Job } from '../job.ts';
import { type Base, type BasePorts, fetchBase } from '../origin.ts';
import { forRun, type Ports } from '../ports.ts';
import { type Attempt, failed } from '../session/attempt.ts';
import { asShown } from '../stored-text.ts';
import { directionProblem, saveDirections, withSpecialist } from './directions.ts';

type Accepted = Exclude<Checked, { problem: string }>;
type PlanPorts = BasePorts & Ports<'records' | 'mirrors' | 'markdown'>;

/** Reads the graph in the Issue's approved text, and starts it or says why not. */
export async function plan(ports: PlanPorts, job: Job, issue: IssueRef): Promise<StepEnd> {
  const record = await ports.records.load(issue);
  const { unreadGraph, blocker } = record.work;
  if (!isActive(record) || !unreadGraph || blocker || isPlanning(record.work)) return NOT_NEEDED;
  return ports.records.endStep(issue, await readPlan(forRun(ports, record), job, record, unreadGraph), job);
}

async function readPlan(
  ports: PlanPorts,
  job: Job,
  record: ActiveRecord,
  taskId: string,
): Promise<GraphEvent | PlanEvent> {
  const stored = await readTask(ports.store, record, taskId);
  const text = await asShown(ports, record, { id: taskId, kind: 'task' }, stored);
  const parsed = parseGraphBlock(text);
  const { resources, nodes, team } = parsed && 'value' in parsed ? parsed.value.draft : {};
  if (resources && (!(nodes || team) || whyTooLateToSplit(record.work)))
    return { type: 'resources-named', task: taskId, resources };
  const tooLate = parsed ? whyTooLateToSplit(record.work) : 'It is not a block of its own.';
  if (tooLate || !parsed) return { type: 'graph-skipped', task: taskId, reason: tooLate ?? '' };
  const refuse = (reason: string, output?: string): GraphEvent => {
    const blocker = { kind: 'graph', reason: `The Issue's graph was refused. ${reason}`.trim(), output } as const;
    return { type: 'graph-blocked', task: taskId, blocker };
  };
  if ('problems' in parsed) return refuse('', clip(parsed.problems.join('\n'), MAX_BLOCKER_OUTPUT));

  const base = await ports.mirrors.using(record.repoId, (mirror) => fetchBase(ports, job, record, mirror));
  if ('blocker' in base) return { type: 'graph-blocked', task: taskId, ...base };
  if (policyWantsPlan(record.work, base.policy)) return { type: 'plan-required' };
  const { draft } = parsed.value;
  const task = await saveTask(ports, record, parsed.value.task);
  const checked = check(ports, record, { draft, base, task });
  if ('problem' in checked) return refuse(checked.problem);

  const reason = draft.team ? `The Issue asks for the team "${draft.team}".` : 'The Issue has a control-graph block.';
  return { type: 'graph-adopted', task: taskId, plan: { by: 'person', reason, task, resources, ...planned(checked) } };
}

export type Proposal =
  ({ type: 'graph-proposed' } & Revision) | { type: 'proposal-declined'; reason: string; note: string };

/** What comes of the coordinator's `graph` result. */
export async function takeProposal(
  attempt: Attempt,
  base: Base,
  { graph: proposal = { reason: '', draft: {} } }: AgentResult,
  hasEdits: boolean,
): Promise<Proposal | Unfinished> {
  const { ports, watch, id } = attempt;
  const record = (await ports.records.load(watch.record)) as ActiveRecord;
  const { work } = record;
  const running = activeGraph(work);

  async function linear(reason: string): Promise<Proposal | Unfinished> {
    // It has been told so before, and must not go round in circles.
    if (work.mode?.name === 'LINEAR' || work.graph || work.delivery.head)
      return failed(attempt, `its graph is not run. ${reason} Do the work yourself.`);
    const note = `linear-${id.number}`;
    await saveMessage(ports.store, record, note, linearNote(reason));
    return { type: 'proposal-declined', reason, note };
  }

  const tooLate = hasEdits ? 'The agent has changed files already.' : whyTooLateToSplit(work);
  if (tooLate) return linear(tooLate);
  const task = running?.task ?? work.messages.findLast(({ kind }) => kind === 'task')?.id ?? '';
  const refuse = (problem: string): Unfinished => failed(attempt, `its graph was refused. ${problem}`);
  // A graph of its own needs one more session, in which it accepts the work.
  const around = { base, task, running, reserved: running?.bounds ? 0 : 1 };
  const { draft, specialist, redirect, stop } = proposal;
  const isDrawn =
    !running || draft.nodes !== undefined || draft.team !== undefined || !(specialist || redirect || stop);
  const checked = isDrawn
    ? check(ports, record, { draft, ...around })
    : specialist && withSpecialist(running, check(ports, record, { draft: { nodes: [specialist] }, ...around }));
  if (checked && 'problem' in checked) return refuse(checked.problem);
  if (isDrawn && specialist) return refuse('Give nodes or a specialist, not both.');
  const specs = checked?.specs ?? running?.nodes.map(({ spec }) => spec) ?? [];
  const problem = running && (replanProblem(running, specs) ?? directionProblem(specs, proposal));
  if (problem) return refuse(problem);
  if (!running && (work.resources || !hasParallelWork(specs)))
    return linear('Nothing in it could run at the same time.');

  const reason = isDrawn
    ? `The coordinator ${running ? 're-planned' : 'split'} the work: ${oneLine(proposal.reason, 400)}`
    : (work.mode?.reason ?? '');
  const plan = checked && ({ by: 'coordinator', reason, task, ...planned(checked) } as const);
  const directions = running ? await saveDirections(attempt, proposal) : [];
  return { type: 'graph-proposed', plan, addsSpecialist: !isDrawn && specialist !== undefined, directions };
}

function check(
  { config }: Ports<'config'>,
  { run, work, spend }: ActiveRecord,
  {
    draft,
    base,
    task,
    running,
    reserved = 0,
  }: { draft: GraphDraft; base: Base; task: string; running?: Graph | undefined; reserved?: number },
): Checked {
  const hasPassed = (spec: NodeSpec): boolean => {
    const known = findNode(work, spec.id);
    const isPaidFor = known?.result?.outcome === 'passed' || known?.session?.started === true;
    return work.graph?.task === task && known !== undefined && isPaidFor && isSameSpec(known.spec, spec);
  };
  const sessionsLeft = config.budget.sessions_per_issue - spend.length - reserved;
  const limits = { agents: config.agents, defaultAgent: run.agent, sessionsLeft };
  return validateGraph(draft, { ...base.policy, ...limits, hasPassed, running });
}

function planned({ specs, instructions }: Accepted): Pick<GraphPlan, 'nodes' | 'instructions'> {
  return { instructions, nodes: specs.map((spec) => ({ spec, digest: shortDigest(spec) })) };
}

/** Without the graph, so that a change to one node is no change to the task of the others. */
async function saveTask({ store }: Ports<'store'>, record: IssueRecord, text: string): Promise<string> {
  const id = `graph-task-${shortDigest(text)}`;
  await saveMessage(store, record, id, text);
  return id;
}

/** The sessions that the graph's workflow is to keep running. */
export async function openNodes(ports: Ports<'records' | 'config'>, _: Job, issue: IssueRef): Promise<NodeSession[]> {
  const record = await ports.records.load(issue);
  return isActive(record) ? openSessions(record, ports.config) : [];
}

/** For a turn that proposed nothing and could not write. Only `done` accepts a graph's work. */
export function leaveGraph({ watch, id }: Attempt, { status }: AgentResult): Proposal | SessionEnd {
  const graph = activeGraph(watch.record.work);
  const withholds = graph && needsAcceptance(graph) && status !== 'done';
  return withholds ? { kind: 'blocked', result: id.number } : { type: 'graph-proposed' };
}
