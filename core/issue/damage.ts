// What a record makes of a stored file that is damaged. Nothing goes on until a person has seen it.

import { isMadeByOthers } from '../features.ts';
import { keys } from '../store-keys.ts';
import { oldestUsableAttempt } from './conversation.ts';
import type { DamageEvent } from './events.ts';
import { always, type Handlers, on } from './handler.ts';
import { participantsOf } from './participants.ts';
import { type IssueRecord, isActive } from './record.ts';
import { expire } from './retention.ts';
import { finishRun } from './run.ts';
import { openSession } from './sessions.ts';

/** Above the attempts that a lost record can have counted, whose transcripts and results stay. */
const ATTEMPT_AFTER_LOSS = 1000;

const damaged = (key: string): string => `Control's stored file ${key} was damaged`;

export const damageHandlers: Handlers<DamageEvent> = {
  'file-damaged': on(isActive, (_, { key }, { record }) => loseFile(record, key)),
  // The copy may lack the very last change, which could have been a stop.
  'restored-from-copy': on(always, (record) => {
    delete record.shown.digest;
    const reason = `${damaged(keys.record(record))}. Control has restored it from its copy, and still knows who labelled the Issue and what it has cost.`;
    if (isActive(record) && record.work.blocker) record.work.note = reason;
    else if (isActive(record)) record.work.blocker = { kind: 'damaged', reason };
  }),
  'record-lost': on(always, (record, { spend }) => {
    record.lost = `${damaged(keys.record(record))}, and has no copy. Control no longer knows which text of the Issue was labelled. Close any pull request of the earlier run, and delete its branch.`;
    record.spend = spend;
    record.lastSession = spend.length;
    record.lastAttempt = ATTEMPT_AFTER_LOSS;
  }),
};

/** Makes the record do without one of the Issue's files, and gives up no more than it must. */
function loseFile(record: IssueRecord, key: string): void {
  const { work } = record;
  const isIt = ({ id }: { id: string }): boolean => keys.message(record, id) === key;
  const conversations = participantsOf(record).map(({ conversation }) => conversation);
  const message = conversations.flatMap(({ messages }) => messages).find(isIt);

  if (message) {
    for (const conversation of conversations) conversation.messages = conversation.messages.filter((one) => !isIt(one));
    // A new label brings the task back. With an older task left, it would be taken for the same text.
    if (message.kind === 'task') {
      work.messages = work.messages.filter(({ kind }) => kind !== 'task');
      const held = 'It held the approved text: the Issue as it was when labelled.';
      finishRun(record, 'refused', `${damaged(key)}. ${held} The work so far is kept.`);
    } else {
      const reason = `${damaged(key)}. It held a message from ${message.by}: say it again if it still matters.`;
      work.blocker = { kind: 'damaged', reason };
    }
  } else if (canCommitAgain(record, key)) {
    work.change = { state: 'none' };
    if (!work.session) openSession(record, work, 'retry');
    work.blocker = { kind: 'damaged', reason: `${damaged(key)}. It held a commit, which the agent can make again.` };
  } else {
    const base = work.delivery.head?.sha ?? work.startingCommit?.base ?? work.checkpoint?.base;
    finishRun(record, 'refused', `${damaged(key)}. The work that was not published yet is lost with it.`);
    expire(record);
    // Outdates every workspace, whose edits may build on what is lost.
    if (base) record.work.startingCommit = { attempt: ++record.lastAttempt, base };
  }
}

/** The agent's own commit is made from its workspace or checkpoint, which still have the edits. */
function canCommitAgain(record: IssueRecord, key: string): boolean {
  const { work } = record;
  const { change, checkpoint } = work;
  if (!change.candidate || isMadeByOthers(work) || checkpoint?.attempt !== oldestUsableAttempt(work)) return false;
  return key === keys.candidate(record, change.candidate.sha) || key.startsWith(keys.lfsObjects(record));
}
