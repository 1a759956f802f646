import { z } from 'zod';
import {
  type Answer,
  type ApiFormat,
  type Entry,
  namedEvent,
  openaiTool,
  textParts,
  userEntries,
} from './api-format.ts';
import { CODE_TOOL, callInCode, outputOfCode } from './code-mode.ts';
import type { Usage } from './script.ts';

const item = z.object({
  type: z.string().optional(),
  role: z.string().optional(),
  content: textParts,
  call_id: z.string().default(''),
  name: z.string().default(''),
  arguments: z.unknown().optional(),
  input: z.string().default(''),
  output: textParts,
  // "Responses lite" lists the tools here, and none beside the input.
  tools: z.array(z.object({ tools: z.array(z.object({ name: z.string() })).default([]) })).default([]),
});

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  input: z.union([z.string().transform((content) => [item.parse({ role: 'user', content })]), z.array(item)]),
  prompt_cache_key: z.string().optional(),
  text: z
    .object({ format: z.object({ strict: z.boolean().nullish(), schema: z.unknown().optional() }).optional() })
    .optional(),
  tools: z.array(openaiTool).default([]),
});

export const openaiResponses: ApiFormat = {
  api: 'openai-responses',
  path: '/v1/responses',
  read(body) {
    const { model, input, prompt_cache_key, text, tools } = request.parse(body);
    return {
      model,
      conversation: prompt_cache_key,
      entries: input.flatMap(entriesOf),
      isCodeMode: input.some((each) => each.tools.some((space) => space.tools.some(({ name }) => name === CODE_TOOL))),
      strictSchemas: [
        ...(text?.format?.strict ? [text.format.schema] : []),
        ...tools.filter((tool) => tool.strict).map((tool) => tool.parameters),
      ],
    };
  },
  *stream(answer) {
    const response = { id: `resp_${answer.id}`, object: 'response', model: answer.model };
    yield namedEvent('response.created', { response: { ...response, status: 'in_progress', output: [] } });
    const done = { ...(yield* streamItem(answer)), status: 'completed' };
    yield namedEvent('response.output_item.done', { output_index: 0, item: done });
    const isFiltered = 'text' in answer.content && answer.content.isFiltered;
    const end = isFiltered
      ? { status: 'incomplete', incomplete_details: { reason: 'content_filter' } }
      : { status: 'completed' };
    const usage = usageFields(answer.usage);
    yield namedEvent(`response.${end.status}`, { response: { ...response, ...end, output: [done], usage } });
  },
  fail(error, usage) {
    const { code, message } = error;
    const response = { object: 'response', status: 'failed', error: { code, message } };
    // Only some failures have an `error` event ahead of them.
    if (usage) return [namedEvent('response.failed', { response: { ...response, usage: usageFields(usage) } })];
    return [namedEvent('error', { error }), namedEvent('response.failed', { response: { ...response, usage: null } })];
  },
};

function usageFields({ input, output }: Usage): object {
  return { input_tokens: input, output_tokens: output, total_tokens: input + output };
}

function entriesOf({ type, role, content, call_id: id, name, ...rest }: z.infer<typeof item>): Entry[] {
  if (role === 'user') return userEntries(content);
  if (type === 'function_call') return [{ kind: 'call', id, name, arguments: JSON.parse(String(rest.arguments)) }];
  if (type === 'custom_tool_call')
    return [{ kind: 'call', id, name, arguments: rest.input, ...callInCode(rest.input) }];
  if (type === 'function_call_output') return [{ kind: 'output', id, text: rest.output.join('') }];
  if (type === 'custom_tool_call_output') return [{ kind: 'output', id, text: outputOfCode(rest.output) }];
  return [];
}

/** Streams the answer's one item and returns it whole. */
function* streamItem({ id, content }: Answer): Generator<string, object> {
  if ('tool' in content) {
    const call = { call_id: `call_${id}`, name: content.tool, namespace: content.namespace };
    const whole =
      typeof content.arguments === 'string'
        ? { ...call, type: 'custom_tool_call', id: `ctc_${id}`, input: content.arguments }
        : { ...call, type: 'function_call', id: `fc_${id}`, arguments: JSON.stringify(content.arguments) };
    yield namedEvent('response.output_item.added', { output_index: 0, item: whole });
    return whole;
  }
  const message = { type: 'message', id: `msg_${id}`, role: 'assistant' };
  const place = { item_id: message.id, output_index: 0, content_index: 0 };
  const part = { type: 'output_text', text: '', annotations: [] };
  yield namedEvent('response.output_item.added', { output_index: 0, item: { ...message, content: [] } });
  yield namedEvent('response.content_part.added', { ...place, part });
  for (const delta of content.text) {
    part.text += delta;
    yield namedEvent('response.output_text.delta', { ...place, delta });
  }
  return { ...message, content: [part] };
}
