import type { Mirror } from '../../adapters/git/mirror.ts';
import type { FinishedTurn, Workspace, WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { ResultForm } from '../../config/agent-result.ts';
import type { Policy } from '../../config/policy.ts';
import { CHALLENGE, type Challenge } from '../../core/contract/challenge.ts';
import type { NodeEnd } from '../../core/graph/ends.ts';
import type { Access, NodeSpec } from '../../core/graph/spec.ts';
import { activeGraph, findNode, type GraphNode } from '../../core/graph/state.ts';
import type { Lane, OpenSession } from '../../core/record/lane.ts';
import type { IssueRecord } from '../../core/record/record.ts';
import type { SessionEnd } from '../../core/record/sessions.ts';
import type { Work } from '../../core/record/work.ts';
import type { PromptFacts } from '../../core/wording/prompt.ts';
import type { Base, BasePorts } from '../base.ts';
import type { CheckPorts } from '../checks.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';
import type { RecordWatch } from '../record-watch.ts';
import type { Preflight } from './preflight.ts';

type AgentPorts = Ports<'endpoints' | 'markdown' | 'callProvider'> & { preflight: Preflight };
export type SessionPorts = BasePorts & CheckPorts & AgentPorts & Ports<'records' | 'mirrors' | 'temporal' | 'log'>;

/** One try at running a session on this host. */
export interface Attempt {
  ports: SessionPorts;
  /** Its signal also aborts when the run is stopped, or when a newer attempt has taken over. */
  job: Job;
  watch: RecordWatch;
  session: OpenSession;
  /** Undefined for the coordinator. */
  node: Pick<NodeSpec, 'id' | 'access'> | undefined;
  part: Part;
  agent: string;
  fence: number;
  scratch: string;
  mirror: Mirror;
  workspace: Workspace;
  warn(problem: unknown): void;
}

/** What every prompt is made from. */
export type CommonFacts = Pick<
  PromptFacts,
  'issue' | 'session' | 'interrupted' | 'briefed' | 'instructions' | 'messages'
>;

export type Prompt = (resumed: boolean) => string;

/** An end that left no result. */
export type Unfinished = SessionEnd & NodeEnd;

/** What differs between the sessions of the coordinator, a graph's node and the challenger. */
export interface Part {
  form: ResultForm;
  /** Before the workspace is prepared, and just before the agent starts. False when it must not go on. */
  seat?(attempt: Attempt, base: Base, isPaidFor: boolean): Promise<boolean>;
  takeUp?(attempt: Attempt): Promise<boolean>;
  /** Set when the agent is to use its own review, not take a turn. */
  review?(work: Work): { baseSha: string } | undefined;
  brief(attempt: Attempt, common: CommonFacts, policy: Policy): Promise<Prompt>;
  /** Each writes to the record how the session ended. */
  conclude(attempt: Attempt, base: Base, state: WorkspaceState, turn: FinishedTurn): Promise<void>;
  giveUp(attempt: Attempt, end: Unfinished): Promise<void>;
}

/** The lane of a node or the challenger, each of which has a fence of its own. */
export function sideLane(work: Work | undefined, node: string | undefined): GraphNode | Challenge | undefined {
  return node === CHALLENGE ? work?.challenge : findNode(work, node);
}

export function laneIn(work: Work | undefined, node: string | undefined): Lane | undefined {
  return node === undefined ? work : sideLane(work, node);
}

/** Whether the attempt with this number is still the newest of its lane. */
export function holdsLane(record: IssueRecord, node: string | undefined, fence: number): boolean {
  return (node === undefined ? record : sideLane(record.work, node))?.fence === fence;
}

export function laneOf({ watch, node }: Attempt, work = watch.record.work): Lane {
  const lane = laneIn(work, node?.id);
  if (!lane) throw new Error(`The node "${node?.id}" is no longer in the graph.`);
  return lane;
}

/** While its nodes do the work, the coordinator only plans. */
export function accessOf({ node, watch }: Attempt): Access {
  return node?.access ?? (activeGraph(watch.record.work) ? 'read' : 'write');
}

/** Changes the record, unless a newer attempt has taken over. A stopped run still keeps what was paid for. */
export async function writeFenced(
  { ports, watch, node, fence }: Attempt,
  change: (lane: Lane, work: Work, record: IssueRecord) => void,
): Promise<boolean> {
  const { round } = watch.record.work;
  let isOurs = false;
  await ports.records.update(watch.record, (record) => {
    const lane = laneIn(record.work, node?.id);
    isOurs = holdsLane(record, node?.id, fence) && record.work?.round === round;
    if (isOurs && lane && record.work) change(lane, record.work, record);
  });
  return isOurs;
}

/** Applies an end, with no secret in its reason, if the attempt's session is still the open one. */
export async function endOpenSession<End extends SessionEnd | NodeEnd>(
  attempt: Attempt,
  end: End,
  apply: (end: End, work: Work, record: IssueRecord) => void,
): Promise<void> {
  const clean = end.kind === 'failed' ? { ...end, reason: attempt.ports.redactor.line(end.reason) } : end;
  await writeFenced(attempt, (lane, work, record) => {
    if (lane.session?.number === attempt.session.number) apply(clean, work, record);
  });
}
