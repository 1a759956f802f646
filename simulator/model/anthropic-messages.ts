import { z } from 'zod';
import { type ApiFormat, type Entry, namedEvent, textParts, userEntries } from './api-format.ts';

/** Claude Code wraps a message that came in mid-turn, and for some models sends it as the system's. */
const STEERED = /The user sent a new message while you were working:\n(.*?)\n\nThis is how Claude Code surfaces/gs;

const block = z.object({
  type: z.string(),
  text: z.string().default(''),
  id: z.string().default(''),
  name: z.string().default(''),
  input: z.unknown().optional(),
  tool_use_id: z.string().default(''),
  content: textParts,
});

const blocks = z.union([z.string().transform((text) => [block.parse({ type: 'text', text })]), z.array(block)]);

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  messages: z.array(z.object({ role: z.string(), content: blocks })),
});

export const anthropicMessages: ApiFormat = {
  api: 'anthropic-messages',
  path: '/v1/messages',
  read(body) {
    const { model, messages } = request.parse(body);
    const entries = messages.flatMap(({ role, content }) => content.flatMap((each) => entriesOf(role, each)));
    return { model, entries, strictSchemas: [] };
  },
  *stream({ id, model, content, usage }) {
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [] };
    yield namedEvent('message_start', {
      message: { ...message, usage: { input_tokens: usage.input, output_tokens: 0 } },
    });
    if ('tool' in content) {
      const content_block = { type: 'tool_use', id: `toolu_${id}`, name: content.tool, input: {} };
      yield namedEvent('content_block_start', { index: 0, content_block });
      yield delta({ type: 'input_json_delta', partial_json: JSON.stringify(content.arguments) });
    } else {
      yield namedEvent('content_block_start', { index: 0, content_block: { type: 'text', text: '' } });
      for (const text of content.text) yield delta({ type: 'text_delta', text });
    }
    yield namedEvent('content_block_stop', { index: 0 });
    const stop_reason = 'tool' in content ? 'tool_use' : content.isFiltered ? 'refusal' : 'end_turn';
    yield namedEvent('message_delta', { delta: { stop_reason }, usage: { output_tokens: usage.output } });
    yield namedEvent('message_stop');
  },
  fail: (error) => [namedEvent('error', { error })],
};

function delta(change: object): string {
  return namedEvent('content_block_delta', { index: 0, delta: change });
}

function entriesOf(role: string, { type, text, id, name, input, ...result }: z.infer<typeof block>): Entry[] {
  const steered = [...text.matchAll(STEERED)].map(([, said = '']) => said);
  if (type === 'text') return userEntries(role === 'user' && steered.length === 0 ? [text] : steered);
  if (type === 'tool_use') return [{ kind: 'call', id, name, arguments: input }];
  if (type === 'tool_result') return [{ kind: 'output', id: result.tool_use_id, text: result.content.join('') }];
  return [];
}
