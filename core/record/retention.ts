import { CHALLENGE, dropChallenge, isFinding } from '../contract/challenge.ts';
import { activeGraph } from '../graph/state.ts';
import { keys } from '../store-keys.ts';
import { unfinishedWork } from './approve.ts';
import type { Lane } from './lane.ts';
import { type IssueRecord, isLive } from './record.ts';
import { canResume } from './steer.ts';
import { newWork, type Work } from './work.ts';

const NAMED_WITHIN_MS = 60 * 60_000;

export interface KeptWorkspace {
  round: number;
  node?: string | undefined;
  fence: number;
  host: string;
  /** Unused for longer than its retention. */
  idle: boolean;
}

export function isWorkspaceWanted(record: IssueRecord, { round, node, fence, host, idle }: KeptWorkspace): boolean {
  const work = unfinishedWork(record);
  const lane = node === undefined ? work : unfinishedLane(work, node);
  if (work?.round !== round || !lane || fence < oldestUsableFence(lane)) return false;
  if (record.run?.end?.kind === 'expired') return false;
  // An open session may have edits that no checkpoint holds.
  return !idle || (isLive(record) && lane.session !== undefined && !work.hold && lane.host === host);
}

function unfinishedLane(work: Work | undefined, node: string): Lane | undefined {
  if (node === CHALLENGE) return work?.challenge?.session && work.challenge;
  return activeGraph(work)?.nodes.find(({ spec, start }) => spec.id === node && start);
}

/** A workspace that was last used before this has been overtaken: on another host, or by git. */
export function oldestUsableFence({ checkpoint, footing }: Lane): number {
  return Math.max(checkpoint?.fence ?? 0, footing?.fence ?? 0);
}

/** A text reaches the store before the record names it, which no retention, however short, may come between. */
export function mayYetBeNamed(record: IssueRecord | undefined, key: string, ageMs: number): boolean {
  if (ageMs > NAMED_WITHIN_MS) return false;
  if (!record?.work) return true;
  const isText = key.startsWith(keys.message(record, ''));
  return isText && !record.work.messages.some(({ id }) => keys.message(record, id) === key);
}

export function checkpointId(fence: number, unique: string): string {
  return `${fence}-${unique}`;
}

/** Whether the record does not name this checkpoint and never will. The newest attempt may still be uploading one. */
export function isCheckpointOrphaned(record: IssueRecord, id: string): boolean {
  const { work } = record;
  const nodes = [...(work?.graph?.nodes ?? []), ...(work?.challenge ? [work.challenge] : [])];
  if ([work, ...nodes].some((lane) => lane?.checkpoint?.key === keys.checkpoint(record, id))) return false;
  const fence = Number.parseInt(id, 10);
  if (nodes.some((node) => node.session && node.fence === fence)) return false;
  return fence < record.fence || work?.session === undefined;
}

/** Makes an ended run's record forget its stored files. What was approved, spent and published stays. */
export function expire(record: IssueRecord): void {
  const { run, work } = record;
  if (!run?.end || !work) return;
  const { title, allowedPaths, head, published, pull, lastPullComment, reviewCommands } = work;
  // The ledger stays, or answered feedback would come back as new.
  const messages = work.messages.filter(({ answer }) => answer?.told);
  const kept = { title, allowedPaths, head, published, pull, lastPullComment, reviewCommands, messages };
  const isAnswered = work.challenge?.findings === messages.filter(isFinding).length;
  const challenge = work.challenge && { ...work.challenge, checkpoint: undefined };
  const { route, base, baseHistory, replaces } = work;
  record.work = { ...newWork(record.number, work.round), ...kept, route, base, baseHistory, replaces, challenge };
  // Findings cannot be read from GitHub again, as people's feedback can.
  if (!isAnswered) dropChallenge(record.work);
  if (canResume(run))
    run.end = { kind: 'expired', reason: `${run.end.reason} Its unpublished work has since been removed.` };
}
