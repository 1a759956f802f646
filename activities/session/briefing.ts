import { readMessage, readTask } from '../../adapters/store/messages.ts';
import type { Message } from '../../core/issue/conversation.ts';
import { spendOf } from '../../core/issue/spend.ts';
import { issueName } from '../../core/names.ts';
import type { SpokenMessage } from '../../core/wording/prompt.ts';
import type { Base } from '../origin.ts';
import { asShown } from '../stored-text.ts';
import type { AgentMemory } from './agent-memory.ts';
import { type Attempt, conversationOf } from './attempt.ts';

export interface Briefing {
  /** The ids of the messages that the prompt accounts for. */
  messages: string[];
  prompt(resumed: boolean): string;
}

export async function withText({ ports, watch }: Attempt, message: Message): Promise<SpokenMessage> {
  const text = await (message.kind === 'task' ? readTask : readMessage)(ports.store, watch.record, message.id);
  return { ...message, text: await asShown(ports, watch.record, message, text ?? '') };
}

export async function readBriefing(attempt: Attempt, base: Base, memory: AgentMemory): Promise<Briefing> {
  const { watch, session, runner } = attempt;
  const { told } = memory;
  const messages = await Promise.all(conversationOf(attempt).messages.map((message) => withText(attempt, message)));
  const common = {
    issue: issueName(watch.record),
    session,
    interrupted: spendOf(watch.record, session.number) !== undefined,
    briefed: memory.isBriefed(session),
    instructions: base.policy.instructions,
    messages: messages.map((message) => ({ ...message, told: told.includes(message.id) })),
  };
  return { messages: common.messages.map(({ id }) => id), prompt: await runner.brief(attempt, common, base) };
}
