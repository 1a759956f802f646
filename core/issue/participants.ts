import { FEATURES, isPreparing } from '../features.ts';
import { isKept, type Message } from './conversation.ts';
import type { Participant } from './feature.ts';
import { type IssueRecord, isActive } from './record.ts';
import { COORDINATOR, type Role, roleId } from './role.ts';
import { canResume } from './run.ts';
import { spendOf } from './spend.ts';

export function participantsOf({ run, work }: IssueRecord): Participant[] {
  const mayRun = !work.blocker && !isPreparing(work);
  const coordinator = { role: COORDINATOR, conversation: work, agent: run.agent ?? '', attempt: work.attempt };
  const others = FEATURES.flatMap((feature) => feature.participants?.(work) ?? []);
  return [{ ...coordinator, mayRun, needsWorkspace: true }, ...others];
}

export function participantIn(record: IssueRecord, role: Role): Participant | undefined {
  return participantsOf(record).find((each) => roleId(each.role) === roleId(role));
}

/** The participant, while the record wants this session of its role to run. */
export function dueParticipant(record: IssueRecord, due: { role: Role; session: number }): Participant | undefined {
  const found = isActive(record) ? participantIn(record, due.role) : undefined;
  return found?.mayRun && found.conversation.session?.number === due.session ? found : undefined;
}

/** Whether an agent has worked on this round. */
export function hasStarted(record: IssueRecord): boolean {
  const { work } = record;
  if (work.checkpoint || work.delivery.head || spendOf(record, work.session?.number)) return true;
  return participantsOf(record).some(({ role, attempt }) => role !== COORDINATOR && attempt);
}

/** The messages of all roles, each with the node that it is for. */
export function messagesOf(record: IssueRecord): (Message & { node: string | undefined })[] {
  return participantsOf(record).flatMap(({ role, conversation }) =>
    conversation.messages.map((message) => ({ ...message, node: roleId(role) })),
  );
}

export function keptMessagesOf(record: IssueRecord): ReturnType<typeof messagesOf> {
  return canResume(record.run) ? messagesOf(record).filter(isKept) : [];
}
