import type { Mirror } from '../../adapters/git/mirror.ts';
import type { Workspace } from '../../adapters/git/workspace.ts';
import type { Access, NodeSpec } from '../../core/graph/spec.ts';
import { activeGraph, findNode } from '../../core/graph/state.ts';
import type { Lane, OpenSession } from '../../core/record/lane.ts';
import type { IssueRecord, Work } from '../../core/record/record.ts';
import type { Job } from '../job.ts';
import type { RecordWatch } from '../record-watch.ts';
import type { Services } from '../services.ts';

/** One try at running a session on this host. */
export interface Attempt {
  services: Services;
  /** Its signal also aborts when the run is stopped, or when a newer attempt has taken over. */
  job: Job;
  watch: RecordWatch;
  session: OpenSession;
  /** Undefined for the coordinator. */
  node: NodeSpec | undefined;
  agent: string;
  fence: number;
  scratch: string;
  mirror: Mirror;
  workspace: Workspace;
}

export function laneIn(work: Work | undefined, node: string | undefined): Lane | undefined {
  return node === undefined ? work : findNode(work, node);
}

/** Whether the attempt with this number is still the newest of its lane. */
export function holdsLane(record: IssueRecord, node: string | undefined, fence: number): boolean {
  return (node === undefined ? record : findNode(record.work, node))?.fence === fence;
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
  { services, watch, node, fence }: Attempt,
  change: (lane: Lane, work: Work, record: IssueRecord) => void,
): Promise<boolean> {
  const { round } = watch.record.work;
  let isOurs = false;
  await services.records.update(watch.record, (record) => {
    const lane = laneIn(record.work, node?.id);
    isOurs = holdsLane(record, node?.id, fence) && record.work?.round === round;
    if (isOurs && lane && record.work) change(lane, record.work, record);
  });
  return isOurs;
}
