// What comes of a turn in which the coordinator draws, revises or accepts a graph.

import { saveMessage } from '../../adapters/store/messages.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import { needsAcceptance } from '../../core/graph/acceptance.ts';
import type { Revision } from '../../core/graph/events.ts';
import { hasParallelWork } from '../../core/graph/order.ts';
import { whyTooLateToSplit } from '../../core/graph/plan.ts';
import { replanProblem } from '../../core/graph/replan.ts';
import type { GraphDraft } from '../../core/graph/spec.ts';
import { activeGraph, type Graph } from '../../core/graph/state.ts';
import type { Checked } from '../../core/graph/validate.ts';
import type { SessionEnd, Unfinished } from '../../core/issue/events.ts';
import type { ActiveRecord } from '../../core/issue/record.ts';
import { linearNote } from '../../core/wording/coordinator-prompt.ts';
import { oneLine } from '../../core/wording/text.ts';
import type { Base } from '../origin.ts';
import { type Attempt, failed } from '../session/attempt.ts';
import { directionProblem, saveDirections, withSpecialist } from './directions.ts';
import { checkDraft, planned } from './drafts.ts';

export type Proposal =
  ({ type: 'graph-proposed' } & Revision) | { type: 'proposal-declined'; reason: string; note: string };

type Asked = NonNullable<AgentResult['graph']>;

/** The session in which it accepts a graph of its own. */
const TO_ACCEPT = 1;

export async function takeProposal(
  attempt: Attempt,
  base: Base,
  { graph: asked = { reason: '', draft: {} } }: AgentResult,
  hasEdits: boolean,
): Promise<Proposal | Unfinished> {
  const { ports, watch } = attempt;
  const record = (await ports.records.load(watch.record)) as ActiveRecord;
  const { work } = record;
  const tooLate = hasEdits ? 'The agent has changed files already.' : whyTooLateToSplit(work);
  if (tooLate) return decline(attempt, record, tooLate);
  const running = activeGraph(work);
  if (running) return revise(attempt, record, { base, running }, asked);

  const task = work.messages.findLast(({ kind }) => kind === 'task')?.id ?? '';
  const checked = checkDraft(ports, record, asked.draft, { base, task, reserved: TO_ACCEPT });
  if ('problem' in checked) return refuse(attempt, checked.problem);
  if (work.resources || !hasParallelWork(checked.specs))
    return decline(attempt, record, 'Nothing in it could run at the same time.');
  const reason = `The coordinator split the work: ${oneLine(asked.reason, 400)}`;
  return { type: 'graph-proposed', plan: { by: 'coordinator', reason, task, ...planned(checked) } };
}

async function revise(
  attempt: Attempt,
  record: ActiveRecord,
  { base, running }: { base: Base; running: Graph },
  asked: Asked,
): Promise<Proposal | Unfinished> {
  const { draft, specialist, redirect, stop } = asked;
  const { task } = running;
  const check = (given: GraphDraft): Checked =>
    checkDraft(attempt.ports, record, given, { base, task, running, reserved: running.bounds ? 0 : TO_ACCEPT });
  const isRedrawn = Boolean(draft.nodes || draft.team || !(specialist || redirect || stop));
  if (isRedrawn && specialist) return refuse(attempt, 'Give nodes or a specialist, not both.');
  const checked = isRedrawn ? check(draft) : specialist && withSpecialist(running, check({ nodes: [specialist] }));
  if (checked && 'problem' in checked) return refuse(attempt, checked.problem);
  const specs = checked?.specs ?? running.nodes.map(({ spec }) => spec);
  const problem = replanProblem(running, specs) ?? directionProblem(specs, asked);
  if (problem) return refuse(attempt, problem);

  const reason = isRedrawn
    ? `The coordinator re-planned the work: ${oneLine(asked.reason, 400)}`
    : (record.work.mode?.reason ?? '');
  const plan = checked && ({ by: 'coordinator', reason, task, ...planned(checked) } as const);
  const directions = await saveDirections(attempt, asked);
  return { type: 'graph-proposed', plan, addsSpecialist: specialist !== undefined, directions };
}

function refuse(attempt: Attempt, problem: string): Unfinished {
  return failed(attempt, `its graph was refused. ${problem}`);
}

async function decline(attempt: Attempt, record: ActiveRecord, reason: string): Promise<Proposal | Unfinished> {
  const { mode, graph, delivery } = record.work;
  // It has been told so before, and must not go round in circles.
  if (mode?.name === 'LINEAR' || graph || delivery.head)
    return failed(attempt, `its graph is not run. ${reason} Do the work yourself.`);
  const note = `linear-${attempt.id.number}`;
  await saveMessage(attempt.ports.store, record, note, linearNote(reason));
  return { type: 'proposal-declined', reason, note };
}

/** For a turn that proposed nothing and could not write. Only `done` accepts a graph's work. */
export function leaveGraph({ watch, id }: Attempt, { status }: AgentResult): Proposal | SessionEnd {
  const graph = activeGraph(watch.record.work);
  const withholds = graph && needsAcceptance(graph) && status !== 'done';
  return withholds ? { kind: 'blocked', result: id.number } : { type: 'graph-proposed' };
}
