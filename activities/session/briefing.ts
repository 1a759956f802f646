import { readMessage, readTask } from '../../adapters/store/messages.ts';
import type { Policy } from '../../config/policy.ts';
import { issueName } from '../../core/names.ts';
import type { Message } from '../../core/record/lane.ts';
import { spendOf } from '../../core/record/spend.ts';
import type { SpokenMessage } from '../../core/wording/prompt.ts';
import { asShown } from '../stored-text.ts';
import { type Attempt, laneOf } from './attempt.ts';
import type { Conversation } from './conversation.ts';

export interface Briefing {
  /** The ids of the messages that the prompt accounts for. */
  messages: string[];
  prompt(resumed: boolean): string;
}

export async function withText({ ports, watch }: Attempt, message: Message): Promise<SpokenMessage> {
  const text = await (message.kind === 'task' ? readTask : readMessage)(ports.store, watch.record, message.id);
  return { ...message, text: await asShown(ports, watch.record, message, text ?? '') };
}

export async function readBriefing(attempt: Attempt, policy: Policy, conversation: Conversation): Promise<Briefing> {
  const { watch, session, part } = attempt;
  const { told } = conversation;
  const messages = await Promise.all(laneOf(attempt).messages.map((message) => withText(attempt, message)));
  const common = {
    issue: issueName(watch.record),
    session,
    interrupted: spendOf(watch.record, session.number) !== undefined,
    briefed: conversation.isBriefed(session),
    instructions: policy.instructions,
    messages: messages.map((message) => ({ ...message, told: told.includes(message.id) })),
  };
  return { messages: common.messages.map(({ id }) => id), prompt: await part.brief(attempt, common, policy) };
}
