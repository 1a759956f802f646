import { z } from 'zod';
import { type ApiFormat, type Entry, openaiTool, textParts, userEntries } from './api-format.ts';

const message = z.object({
  role: z.string(),
  content: textParts,
  tool_call_id: z.string().default(''),
  tool_calls: z
    .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
    .default([]),
});

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  messages: z.array(message),
  prompt_cache_key: z.string().optional(),
  tools: z.array(z.object({ function: openaiTool.optional() })).default([]),
});

export const openaiChat: ApiFormat = {
  api: 'openai-chat',
  path: '/v1/chat/completions',
  read(body) {
    const { model, messages, prompt_cache_key, tools } = request.parse(body);
    return {
      model,
      conversation: prompt_cache_key,
      entries: messages.flatMap(entriesOf),
      strictSchemas: tools.flatMap((each) => (each.function?.strict ? [each.function.parameters] : [])),
    };
  },
  *stream({ id, model, content, usage: { input, output } }) {
    const chunk = (fields: object): string =>
      `data: ${JSON.stringify({ id: `chatcmpl-${id}`, object: 'chat.completion.chunk', model, ...fields })}\n\n`;
    const choice = (delta: object, finish_reason: string | null = null): string =>
      chunk({ choices: [{ index: 0, delta, finish_reason }] });

    yield choice({ role: 'assistant' });
    if ('tool' in content) {
      const call = { name: content.tool, arguments: JSON.stringify(content.arguments) };
      yield choice({ tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: call }] });
      yield choice({}, 'tool_calls');
    } else {
      for (const text of content.text) yield choice({ content: text });
      yield choice({}, content.isFiltered ? 'content_filter' : 'stop');
    }
    yield chunk({
      choices: [],
      usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
    });
    yield 'data: [DONE]\n\n';
  },
  fail(error) {
    const choices = [{ index: 0, delta: { content: '' }, finish_reason: 'error' }];
    return [`data: ${JSON.stringify({ object: 'chat.completion.chunk', error, choices })}\n\n`];
  },
};

function entriesOf({ role, content, tool_call_id, tool_calls }: z.infer<typeof message>): Entry[] {
  if (role === 'user') return userEntries(content);
  if (role === 'tool') return [{ kind: 'output', id: tool_call_id, text: content.join('') }];
  return tool_calls.map(({ id, function: call }) => ({
    kind: 'call',
    id,
    name: call.name,
    arguments: JSON.parse(call.arguments),
  }));
}
