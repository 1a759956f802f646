// What a record makes of a stored file that is damaged. Nothing goes on until a person has seen it.
import { activeGraph } from '../graph/state.ts';
import type { IssueRef } from '../names.ts';
import { keys } from '../store-keys.ts';
import { type IssueRecord, isLive, newRecord, type SessionSpend } from './record.ts';
import { expire } from './retention.ts';
import { openSession } from './sessions.ts';
import type { Work } from './work.ts';

/** Above the attempts that a lost record can have counted, whose transcripts and results stay. */
const FENCE_AFTER_LOSS = 1000;

const damaged = (key: string): string => `The stored file ${key} was damaged`;

/** The copy may lack the very last change, which could have been a stop. */
export function restoreFromCopy(record: IssueRecord): IssueRecord {
  delete record.shown.digest;
  const reason = `${damaged(keys.record(record))}. Control has restored it from its copy, with the approval and the spend.`;
  if (isLive(record) && record.work.hold) record.work.note = reason;
  else if (isLive(record)) record.work.hold = { kind: 'damaged', reason };
  return record;
}

/** With no copy either, the label that is there approves nothing, and `spend` is the most that can have been spent. */
export function replaceLostRecord(issue: IssueRef, spend: SessionSpend[]): IssueRecord {
  const lost = `${damaged(keys.record(issue))}, and has no copy. What was approved is no longer known. Close any pull request of the earlier run, and delete its branch.`;
  return { ...newRecord(issue), spend, lastSession: spend.length, fence: FENCE_AFTER_LOSS, lost };
}

/** Makes the record do without one of the Issue's files, and gives up no more than it must. */
export function loseFile(record: IssueRecord, key: string): void {
  if (!isLive(record)) return;
  const { run, work } = record;
  const isIt = ({ id }: { id: string }): boolean => keys.message(record, id) === key;
  const lanes = [work, ...(work.challenge ? [work.challenge] : []), ...(work.graph?.nodes ?? [])];
  const message = lanes.flatMap(({ messages }) => messages).find(isIt);

  if (message) {
    for (const lane of lanes) lane.messages = lane.messages.filter((each) => !isIt(each));
    // A new label brings the task back. With an older task left, it would be taken for the same text.
    if (message.kind === 'task') {
      work.messages = work.messages.filter(({ kind }) => kind !== 'task');
      run.end = { kind: 'refused', reason: `${damaged(key)}. It held the approved text. The work so far is kept.` };
    } else {
      const reason = `${damaged(key)}. It held a message from ${message.by}: say it again if it still matters.`;
      work.hold = { kind: 'damaged', reason };
    }
  } else if (canCommitAgain(record, work, key)) {
    for (const field of ['candidate', 'verdict', 'publishing', 'replayDue'] as const) delete work[field];
    if (!work.session) openSession(record, work, 'retry');
    work.hold = { kind: 'damaged', reason: `${damaged(key)}. It held a commit, which the agent can make again.` };
  } else {
    const base = work.head?.sha ?? work.footing?.base ?? work.checkpoint?.base;
    run.end = { kind: 'refused', reason: `${damaged(key)}. The work that was not published yet is lost with it.` };
    expire(record);
    // Outdates every workspace, whose edits may build on what is lost.
    if (base) record.work.footing = { fence: ++record.fence, base };
  }
}

/** The agent's own commit is made from its workspace or checkpoint, which still have the edits. */
function canCommitAgain(record: IssueRecord, work: Work, key: string): boolean {
  const { candidate, checkpoint, footing } = work;
  if (!candidate || !checkpoint || activeGraph(work) || checkpoint.fence < (footing?.fence ?? 0)) return false;
  return key === keys.candidate(record, candidate.sha) || key.startsWith(keys.lfsObjects(record));
}
