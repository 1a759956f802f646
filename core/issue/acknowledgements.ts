// Each command from a trusted person gets a reaction, and a reply if it was not carried out.

import type { Command } from '../messages.ts';
import type { Comment } from '../snapshot.ts';
import type { AcknowledgementEvent } from './events.ts';
import { always, type Handlers, on } from './handler.ts';
import type { Acknowledgement, IssueRecord } from './record.ts';

export const REMEMBERED = 200;

export function commentId(comment: Comment): string {
  return comment.inReview ?? `comment-${comment.id}`;
}

export function acknowledge(record: IssueRecord, due: Acknowledgement): void {
  const { acknowledged = [], toAcknowledge = [] } = record;
  if (acknowledged.includes(due.id)) return;
  record.acknowledged = [...acknowledged, due.id].slice(-REMEMBERED);
  record.toAcknowledge = [...toAcknowledge, due];
}

export function acknowledgeCommand(record: IssueRecord, comment: Comment, refusal: string | undefined): void {
  const on = comment.onPull || comment.inReview ? (record.work.delivery.pull?.number ?? record.number) : record.number;
  // A reply to a bot could be answered without end.
  const reply = comment.bot ? undefined : refusal;
  acknowledge(record, { id: commentId(comment), on, reaction: refusal ? 'confused' : 'eyes', reply });
}

export const acknowledgementHandlers: Handlers<AcknowledgementEvent> = {
  acknowledged: on(always, (record, { id }) => {
    record.toAcknowledge = record.toAcknowledge?.filter((each) => each.id !== id);
  }),
};

/** False for an operator's command that was carried out before. */
export function takeCommand(record: IssueRecord, { id }: Command): boolean {
  if (record.commandIds.includes(id)) return false;
  record.commandIds = [...record.commandIds, id].slice(-REMEMBERED);
  return true;
}
