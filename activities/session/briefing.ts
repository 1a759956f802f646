import { pickBy } from 'es-toolkit';
import { readContext } from '../../adapters/store/context.ts';
import type { Image } from '../../core/issue/conversation.ts';
import { spendOf } from '../../core/issue/spend.ts';
import { issueName } from '../../core/names.ts';
import { IMAGES_LEFT_OUT, messagesToTell } from '../../core/wording/prompt.ts';
import { paragraphs } from '../../core/wording/text.ts';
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
  // Other roles have the task in their first prompt, and not among their messages.
  const task =
    id.role.kind === 'coordinator' ? undefined : watch.record.work.messages.findLast(({ kind }) => kind === 'task');
  const ofTask = task?.context && (await readContext(ports.store, watch.record, task.context.digest))?.images;
  const imagesFor = (resumed: boolean): Image[] => [
    ...((!resumed && ofTask) || []),
    ...messagesToTell(common.messages, resumed).telling.flatMap(({ images = [] }) => images),
  ];
  const { overLimit } = messagesToTell(common.messages, memory.toResume !== undefined);
  // One of them may be what the endpoint refused.
  const images = memory.isReplaced ? imagesFor(false).length : 0;
  const withheld = pickBy({ overLimit, images }, Boolean);
  if (overLimit + images > 0)
    await ports.records.apply(watch.record, { type: 'context-left-out', attempt: id, withheld });
  const prompt = await runner.brief(attempt, common, base);
  return {
    messages: common.messages.map((message) => message.id),
    prompt: (resumed) => paragraphs(prompt(resumed), images > 0 && IMAGES_LEFT_OUT),
    images: images > 0 ? () => [] : imagesFor,
  };
}
