import { fieldsOf } from '../json.ts';
import { anyOf, anything, listOf, oneOf, only, type Rules, textOr, typed } from './rules.ts';

const SCHEMAS = anyOf('parameters output_schema format');
const ownTools = { function: SCHEMAS, custom: SCHEMAS };

/** Those that the agent runs itself. */
const tool = typed({
  ...ownTools,
  namespace: { tools: listOf(typed(ownTools)) },
  tool_search: { ...SCHEMAS, execution: anything },
  local_shell: {},
  apply_patch: {},
});

const tools = listOf((value, path) => {
  tool(value, path);
  // Unless it is told otherwise, the provider runs the search.
  const { type, execution } = fieldsOf(value);
  if (type === 'tool_search') oneOf('client')(execution, `${path}.execution`);
});

const content = textOr(
  listOf(
    typed({
      input_text: {},
      output_text: { annotations: anything },
      text: {},
      refusal: {},
      encrypted_content: {},
      input_image: {},
      input_file: {},
    }),
  ),
);

const reasoning = only({ ...anyOf('effort summary context max_tokens enabled exclude'), mode: oneOf('standard') });

const item = typed(
  {
    message: { content },
    agent_message: { content },
    reasoning: {},
    function_call: {},
    function_call_output: { output: content },
    custom_tool_call: {},
    custom_tool_call_output: { output: content },
    local_shell_call: { action: anything },
    local_shell_call_output: {},
    apply_patch_call: {},
    apply_patch_call_output: {},
    tool_search_call: { arguments: anything },
    tool_search_output: { tools },
    additional_tools: { tools },
    configuration_update: { reasoning, service_tier: oneOf('default', 'auto') },
    compaction: {},
    compaction_trigger: {},
    context_compaction: {},
  },
  { type: 'message', by: 'role' },
);

export const OPENAI_RESPONSES: Rules = {
  ...anyOf(`stream stream_options store metadata client_metadata user safety_identifier text truncation temperature
    top_p top_logprobs max_output_tokens parallel_tool_calls prompt_cache_key prompt_cache_retention prompt_cache_options`),
  instructions: textOr(listOf(item)),
  input: textOr(listOf(item)),
  tools,
  tool_choice: textOr(typed({ function: {}, custom: {}, allowed_tools: { tools } })),
  reasoning,
  include: listOf(oneOf('reasoning.encrypted_content', 'message.output_text.logprobs')),
  service_tier: oneOf('default', 'auto'),
  background: oneOf(false),
};
