import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Image } from '../../../core/issue/conversation.ts';
import { formatDuration } from '../../../core/wording/text.ts';
import type { AgentSettings, TurnEnd, TurnRequest } from '../agent.ts';
import { describeCall } from '../messages.ts';
import type { Protocol, TurnChannel } from '../protocol.ts';
import { type PiMessage, type PiRecord, readRecord } from './records.ts';

const RESULT_TOOL = 'submit_result';

/** Pi reports a failed command's exit code only in the last line of its output. */
const EXIT_CODE = /Command exited with code (\d+)\s*$/;

const state = z.object({ sessionId: z.string(), model: z.object({ id: z.string() }) });
const statistics = z.object({ userMessages: z.number() });
const accepted = z.object({ disposition: z.string() });

/** Only an extension can set Pi to work again once it has settled. */
export function mayBeWoken({ extensions, trustsRepo }: AgentSettings): boolean {
  return extensions.length > 0 || trustsRepo;
}

/** Speaks the JSON lines of `pi --mode rpc` for one turn. */
export function connectRpc(channel: TurnChannel, { settings, quiet }: TurnRequest): Protocol {
  const pending = new Map<string | undefined, PromiseWithResolvers<unknown>>();
  let result: TurnEnd | undefined;
  let lastReply: PiMessage | undefined;
  let lastEventAt = performance.now();
  let quietTimer: NodeJS.Timeout | undefined;

  function ask(type: string, fields: object = {}): Promise<unknown> {
    const id = randomUUID();
    const answer = Promise.withResolvers<unknown>();
    pending.set(id, answer);
    channel.send({ id, type, ...fields });
    return answer.promise.finally(() => pending.delete(id));
  }

  async function say(type: 'prompt' | 'steer', text: string, images: Image[]): Promise<void> {
    // A leading slash would run a command or expand a template.
    const answer = await ask(type, {
      message: text.startsWith('/') ? ` ${text}` : text,
      images: images.map(({ type: mimeType, data }) => ({ type: 'image', data, mimeType })),
      streamingBehavior: 'steer',
    });
    if (accepted.parse(answer).disposition === 'handled')
      throw new Error('an extension kept the prompt from the model');
  }

  function onMessage(message: PiMessage): void {
    if (message.role === 'user') {
      // A result handed in before a person's message does not answer it. A teammate's late report changes nothing.
      if (channel.noteMessage(message.content)) result = undefined;
    } else if (message.role === 'assistant') {
      lastReply = message;
      if (message.content) channel.emit({ type: 'message', text: message.content });
    }
  }

  function onToolEnd({ toolName, isError, result: output }: Extract<PiRecord, { type: 'tool_execution_end' }>): void {
    if (toolName === RESULT_TOOL && !isError) {
      result = { ended: 'result', value: output.details };
      channel.emit({ type: 'message', text: JSON.stringify(output.details ?? null) });
      return;
    }
    const exitCode = isError ? Number(EXIT_CODE.exec(output.content)?.[1] ?? 1) : 0;
    channel.emit({ type: 'output', text: output.content, ...(toolName === 'bash' && { exitCode }) });
  }

  /** Calls back once neither Pi nor anything that it started has been active for the whole period. */
  function onceQuiet(onQuiet: () => void): void {
    clearTimeout(quietTimer);
    const quietMs = Math.min(performance.now() - lastEventAt, quiet.modelIdleMs());
    if (quietMs >= quiet.periodMs) onQuiet();
    else quietTimer = setTimeout(() => onceQuiet(onQuiet), quiet.periodMs - quietMs);
  }

  function onSettled(): void {
    const reason = whyNoResult(lastReply);
    if (result || !mayBeWoken(settings)) channel.finish(result ?? { ended: 'failure', reason });
    else {
      const waited = `nothing woke it for ${formatDuration(quiet.periodMs)} (recovery.quiet_period)`;
      onceQuiet(() => channel.finish({ ended: 'failure', reason: `${waited}, and ${reason}` }));
    }
  }

  return {
    receive(line) {
      lastEventAt = performance.now();
      const record = readRecord(line);
      switch (record?.type) {
        case 'response':
          if (record.success) pending.get(record.id)?.resolve(record.data);
          else pending.get(record.id)?.reject(new Error(record.error));
          break;
        case 'extension_ui_request':
          // Pi ignores an answer to a request that wanted none.
          channel.send({ type: 'extension_ui_response', id: record.id, cancelled: true });
          break;
        case 'message_end':
          onMessage(record.message);
          break;
        case 'tool_execution_start':
          if (record.toolName !== RESULT_TOOL) channel.emit(describeCall(record.toolName, record.args, 'bash'));
          break;
        case 'tool_execution_end':
          onToolEnd(record);
          break;
        case 'agent_start':
          clearTimeout(quietTimer);
          break;
        case 'agent_settled':
          onSettled();
      }
    },
    async open() {
      const { sessionId, model } = state.parse(await ask('get_state'));
      if (model.id !== settings.model) throw new Error(`it took the model ${settings.model} to mean ${model.id}`);
      const { userMessages } = statistics.parse(await ask('get_session_stats'));
      return { id: sessionId, resumed: userMessages > 0 };
    },
    prompt: (text, images) => say('prompt', text, images),
    // An idle Pi only queues a `steer`. A prompt steers it or wakes it, but is refused while it compacts.
    steer: (text, images) =>
      mayBeWoken(settings)
        ? say('prompt', text, images).catch(() => say('steer', text, images))
        : say('steer', text, images),
    close: () => clearTimeout(quietTimer),
  };
}

function whyNoResult(reply: PiMessage | undefined): string {
  if (reply?.errorMessage) return reply.errorMessage;
  if (reply?.stopReason === 'length') return "its reply reached the model's output limit";
  return `it ended its turn without a result${reply?.content ? `: ${reply.content.slice(0, 300)}` : ''}`;
}
