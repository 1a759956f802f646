import { shortDigest } from '../../adapters/digest.ts';
import { readTask, saveMessage } from '../../adapters/store/messages.ts';
import { parseGraphBlock } from '../../config/graph.ts';
import type { GraphEvent } from '../../core/graph/events.ts';
import { whyTooLateToSplit } from '../../core/graph/plan.ts';
import { openSessions } from '../../core/graph/rules.ts';
import { type ActiveRecord, type IssueRecord, isActive } from '../../core/issue/record.ts';
import { MAX_BLOCKER_OUTPUT } from '../../core/issue/state.ts';
import type { IssueRef } from '../../core/names.ts';
import type { PlanEvent } from '../../core/plan/events.ts';
import { policyWantsPlan } from '../../core/plan/policy.ts';
import { isPlanning } from '../../core/plan/state.ts';
import { NOT_NEEDED, type NodeSession, type StepEnd } from '../../core/step.ts';
import { clip } from '../../core/wording/text.ts';
import type { Job } from '../job.ts';
import { type BasePorts, fetchBase } from '../origin.ts';
import { forRun, type Ports } from '../ports.ts';
import { asShown } from '../stored-text.ts';
import { checkDraft, planned } from './drafts.ts';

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
  const checked = checkDraft(ports, record, draft, { base, task });
  if ('problem' in checked) return refuse(checked.problem);

  const reason = draft.team ? `The Issue asks for the team "${draft.team}".` : 'The Issue has a control-graph block.';
  return { type: 'graph-accepted', task: taskId, plan: { by: 'person', reason, task, resources, ...planned(checked) } };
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
