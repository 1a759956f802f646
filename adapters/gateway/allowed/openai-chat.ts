import { anyOf, anything, having, listOf, oneOf, only, type Rules, textOr, typed } from './rules.ts';

const content = textOr(listOf(typed({ text: {}, refusal: {}, thinking: {}, image_url: {}, file: {} })));
const ownTools = { function: { function: anything }, custom: { custom: anything } };

/** The ways in which the servers that speak this API are told how much to think. */
const THINKING = anyOf(`reasoning_effort thinking enable_thinking thinking_budget thinking_budget_tokens
  thinking_token_budget chat_template_kwargs chat_template_args`);

export const OPENAI_CHAT: Rules = {
  ...anyOf(`stream stream_options tool_stream store metadata user safety_identifier response_format verbosity stop seed
    temperature top_p top_k min_p frequency_penalty presence_penalty repetition_penalty logit_bias logprobs top_logprobs
    max_tokens max_completion_tokens parallel_tool_calls prompt_cache_key prompt_cache_retention prompt_cache_options
    cache_control session_id`),
  ...THINKING,
  reasoning: only(anyOf('effort summary max_tokens enabled exclude')),
  messages: listOf(having({ content, tools: listOf(typed(ownTools)), annotations: anything })),
  tools: listOf(typed(ownTools)),
  tool_choice: textOr(typed(ownTools)),
  service_tier: oneOf('default', 'auto'),
  modalities: listOf(oneOf('text')),
  n: oneOf(1),
};
