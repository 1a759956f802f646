import { anyOf, anything, having, listOf, oneOf, only, type Rule, type Rules, textOr, typed } from './rules.ts';

/** Those that the agent runs itself. */
const tool = typed(
  {
    custom: anyOf('input_schema input_examples'),
    bash_20250124: {},
    text_editor_20250728: {},
    memory_20250818: {},
  },
  { type: 'custom', by: 'name' },
);

const content: Rule = (value, path) => blocks(value, path);
const source = typed({ base64: {}, text: {}, content: { content } });
const changedTool = typed({ tool_definition: { definition: tool }, tool_reference: {} });
const blocks = textOr(
  listOf(
    typed({
      text: { citations: anything },
      image: { source },
      document: { source },
      search_result: { content },
      thinking: {},
      redacted_thinking: {},
      tool_use: { input: anything },
      tool_result: { content },
      tool_reference: {},
      tool_addition: { tool: changedTool },
      tool_removal: { tool: changedTool },
    }),
  ),
);

export const ANTHROPIC_MESSAGES: Rules = {
  ...anyOf(`stream metadata max_tokens stop_sequences temperature top_p top_k thinking output_config output_format
    tool_choice cache_control`),
  system: content,
  messages: listOf(having({ content })),
  tools: listOf(tool),
  // Compaction on the server is billed beside the usage that the reply reports.
  context_management: only({ edits: listOf(typed({ clear_thinking_20251015: {}, clear_tool_uses_20250919: {} })) }),
  service_tier: oneOf('standard_only', 'auto'),
  speed: oneOf('standard'),
};

/** Without the date that ends each name. */
export const ANTHROPIC_BETAS = [
  'claude-code',
  'context-management',
  'effort',
  'extended-cache-ttl',
  'fine-grained-tool-streaming',
  'inline-tools',
  'interleaved-thinking',
  'mid-conversation-output-config',
  'mid-conversation-tool-changes',
  'per-turn-control',
  'prompt-caching',
  'structured-outputs',
  'thinking-binding-controls',
  'thinking-display-updates',
  'thinking-token-count',
  'token-counting',
  'token-efficient-tools',
];
