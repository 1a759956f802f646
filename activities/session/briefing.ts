import { readContext } from '../../adapters/store/context.ts';
import type { Image } from '../../core/issue/conversation.ts';
import { spendOf } from '../../core/issue/spend.ts';
import { issueName } from '../../core/names.ts';
import { messagesToTell } from '../../core/wording/prompt.ts';
import type { Base } from '../origin.ts';
import { readSpoken } from '../stored-text.ts';
import type { AgentMemory } from './agent-memory.ts';
import { type Attempt, conversationOf } from './attempt.ts';

export interface Briefing {
  /** The ids of the messages that the prompt accounts for. */
  messages: string[];
  prompt(resumed: boolean): string;
  images(resumed: boolean): Image[];
}

export async function readBriefing(attempt: Attempt, base: Base, memory: AgentMemory): Promise<Briefing> {
  const { ports, watch, session, runner, id } = attempt;
  const { told } = memory;
  const messages = await Promise.all(
    conversationOf(attempt).messages.map((message) => readSpoken(ports, watch.record, message)),
  );
  const common = {
    issue: issueName(watch.record),
    session,
    interrupted: spendOf(watch.record, session.number) !== undefined,
    briefed: memory.isBriefed(session),
    instructions: base.policy.instructions,
    messages: messages.map((message) => ({ ...message, told: told.includes(message.id) })),
  };
  const { overLimit: count } = messagesToTell(common.messages, memory.toResume !== undefined);
  if (count > 0) await ports.records.apply(watch.record, { type: 'comments-left-out', attempt: id, count });
  // Other roles have the task in their first prompt, and not among their messages.
  const task =
    id.role.kind === 'coordinator' ? undefined : watch.record.work.messages.findLast(({ kind }) => kind === 'task');
  const ofTask = task?.context && (await readContext(ports.store, watch.record, task.context.digest))?.images;
  return {
    messages: common.messages.map((message) => message.id),
    prompt: await runner.brief(attempt, common, base),
    images: (resumed) => [
      ...((!resumed && ofTask) || []),
      ...messagesToTell(common.messages, resumed).telling.flatMap(({ images = [] }) => images),
    ],
  };
}
