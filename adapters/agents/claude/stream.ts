import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Image } from '../../../core/issue/conversation.ts';
import type { TurnEnd } from '../agent.ts';
import { contentText, describeCall, knownRecord } from '../messages.ts';
import type { Conversation, Protocol, TurnChannel } from '../protocol.ts';

const RESULT_TOOL = 'StructuredOutput';
const SHELL_TOOL = 'Bash';
const EXIT_CODE = /^Exit code (\d+)\n?/;

/** Kinds of block that are not listed here read as undefined. */
const block = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
    z.object({
      type: z.literal('tool_result'),
      tool_use_id: z.string(),
      content: contentText,
      is_error: z.boolean().default(false),
    }),
  ])
  .optional()
  .catch(undefined);

const message = z.object({ content: z.array(block).catch([]) });

const line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('system'), subtype: z.string() }),
  z.object({ type: z.literal('assistant'), message }),
  z.object({ type: z.literal('user'), message, uuid: z.string().optional() }),
  z.object({
    type: z.literal('control_request'),
    request_id: z.string(),
    request: z.object({ subtype: z.string(), input: z.unknown().optional() }),
  }),
  z.object({
    type: z.literal('result'),
    is_error: z.boolean(),
    result: z.string().default(''),
    errors: z.array(z.string()).default([]),
    structured_output: z.unknown().optional(),
  }),
]);

type Block = z.infer<typeof block>;
type Result = Extract<z.infer<typeof line>, { type: 'result' }>;

/** Speaks the JSON lines of `claude --print` for one turn. */
export function connectStream(channel: TurnChannel, conversation: Conversation): Protocol {
  /** The messages that were steered in and that it has not taken yet, by id. */
  const unread = new Map<string | undefined, string>();
  const tools = new Map<string, string>();
  let unstarted: string | undefined;
  /** A result that a late message followed. It stands unless the agent then does more. */
  let earlier: TurnEnd | undefined;

  function say(text: string, images: Image[]): string {
    const uuid = randomUUID();
    const pictures = images.map(({ type, data }) => ({
      type: 'image',
      source: { type: 'base64', media_type: type, data },
    }));
    const content = [...pictures, { type: 'text', text }];
    // Without `client_composed`, a leading slash would run a command and `@PATH` would attach a file.
    channel.send({ type: 'user', uuid, client_composed: true, message: { role: 'user', content } });
    return uuid;
  }

  function onReply(part: Block): void {
    if (part?.type === 'text') channel.emit({ type: 'message', text: part.text });
    if (part?.type !== 'tool_use') return;
    tools.set(part.id, part.name);
    earlier = undefined;
    if (part.name !== RESULT_TOOL) channel.emit(describeCall(part.name, part.input, SHELL_TOOL));
  }

  function onOutput(part: Block): void {
    if (part?.type !== 'tool_result') return;
    const { content, is_error: isError, tool_use_id: id } = part;
    const tool = tools.get(id);
    tools.delete(id);
    if (tool === SHELL_TOOL) {
      const exitCode = isError ? Number(EXIT_CODE.exec(content)?.[1] ?? 1) : 0;
      channel.emit({ type: 'output', text: isError ? content.replace(EXIT_CODE, '') : content, exitCode });
    } else if (tool !== RESULT_TOOL || isError) channel.emit({ type: 'output', text: content });
  }

  function onResult(result: Result): void {
    const end = endOf(result);
    if (end.ended === 'result') channel.emit({ type: 'message', text: JSON.stringify(end.value) });
    // It starts again by itself for a message that came too late, and the result does not answer that.
    if (unread.size === 0) channel.finish((!result.is_error && earlier) || end);
    else if (end.ended === 'result') earlier = end;
  }

  return {
    receive(received) {
      const record = knownRecord(line, received);
      if (record?.type === 'system' && record.subtype === 'init' && unstarted !== undefined) {
        // It repeats the prompt only once the model has answered.
        channel.noteMessage(unstarted);
        unstarted = undefined;
      } else if (record?.type === 'assistant') record.message.content.forEach(onReply);
      else if (record?.type === 'user') {
        const steered = unread.get(record.uuid);
        if (steered !== undefined && unread.delete(record.uuid)) channel.noteMessage(steered);
        record.message.content.forEach(onOutput);
      } else if (record?.type === 'control_request') {
        const { subtype, input } = record.request;
        const answer =
          subtype === 'can_use_tool'
            ? { subtype: 'success', response: { behavior: 'allow', updatedInput: input } }
            : { subtype: 'error', error: 'Nobody can answer.' };
        channel.send({ type: 'control_response', response: { ...answer, request_id: record.request_id } });
      } else if (record?.type === 'result') onResult(record);
    },
    open: async () => conversation,
    async prompt(text, images) {
      unstarted = text;
      say(text, images);
    },
    async steer(text, images) {
      unread.set(say(text, images), text);
    },
  };
}

function endOf({ is_error: isError, result, errors, structured_output: value }: Result): TurnEnd {
  if (isError) return { ended: 'failure', reason: [result, ...errors].join(' ').trim() || 'it gave no reason' };
  if (value !== undefined) return { ended: 'result', value };
  return { ended: 'failure', reason: `it ended its turn without a result${result ? `: ${result.slice(0, 300)}` : ''}` };
}
