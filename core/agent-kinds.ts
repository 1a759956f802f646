import { MODEL_APIS, type ModelApi } from './model.ts';

/** What the rest of Control knows of a kind of agent. Its driver in `adapters/agents/` runs it. */
export interface AgentTraits {
  /** Its name in messages. */
  title: string;
  apis: readonly ModelApi[];
  /** The keys of its entry in control.yaml that list additions to it. */
  takes: readonly ('extensions' | 'plugins')[];
  /** The folder in the home where it keeps its settings and conversations. */
  stateFolder: string;
  /** The folder in it that holds the conversations. Nothing else there outlives a turn. */
  conversationFolder: string;
  /** What else Control writes there. */
  stateFiles: readonly string[];
  /** The names of the files in a repository that it takes as instructions, even where it does not trust it. */
  instructionFiles: readonly string[];
  /** Whether it has a review mode, which Control offers as a native provider. */
  hasOwnReview: boolean;
  /** For one that does not come with Control: its npm package, and the version that is tested. */
  optional?: { name: string; version: string };
  /** The headers of its own that the gateway passes on. */
  headers?: { request: RegExp; reply?: RegExp };
}

/** Where the operator names no kind, the first that fits is used. */
const TABLE = {
  codex: {
    title: 'Codex',
    apis: ['openai-responses'],
    takes: ['plugins'],
    stateFolder: '.codex',
    conversationFolder: 'sessions',
    stateFiles: ['config.toml', 'plugins'],
    instructionFiles: ['AGENTS.override.md', 'AGENTS.md'],
    hasOwnReview: true,
    headers: {
      request:
        /^x-codex-(beta-features|exclude|exclude-stream-fields|parent-thread-id|turn-metadata|turn-state|window-id)$/,
      reply: /^x-codex-/,
    },
  },
  pi: {
    title: 'Pi',
    apis: MODEL_APIS,
    takes: ['extensions'],
    stateFolder: '.pi-agent',
    conversationFolder: 'sessions',
    stateFiles: [
      'settings.json',
      'models.json',
      'turn.json',
      'submit-result.mjs',
      'adopt-sessions.mjs',
      'lost-teammates.mjs',
    ],
    instructionFiles: ['AGENTS.override.md', 'AGENTS.md', 'AGENTS.MD', 'CLAUDE.md', 'CLAUDE.MD'],
    hasOwnReview: false,
  },
  claude: {
    title: 'Claude Code',
    apis: ['anthropic-messages'],
    takes: ['plugins'],
    stateFolder: '.claude',
    conversationFolder: 'projects',
    stateFiles: ['control.json', 'CLAUDE.md', 'before-commands.sh', 'skills'],
    instructionFiles: ['AGENTS.md', 'CLAUDE.md'],
    hasOwnReview: false,
    optional: { name: '@anthropic-ai/claude-code', version: '2.1.358' },
    headers: { request: /^x-(app|claude-code-session-id)$/ },
  },
} satisfies Record<string, AgentTraits>;

export type AgentKind = keyof typeof TABLE;
type SomeKinds = [AgentKind, ...AgentKind[]];

export const AGENTS: Record<AgentKind, AgentTraits> = TABLE;
export const AGENT_KINDS = Object.keys(TABLE) as SomeKinds;
export const DEFAULT_KIND = AGENT_KINDS[0];
export const INSTRUCTION_FILES = [...new Set(AGENT_KINDS.flatMap((kind) => AGENTS[kind].instructionFiles))];

/** At least one kind speaks each API. */
export function kindsSpeaking(api: ModelApi): SomeKinds {
  return AGENT_KINDS.filter((kind) => AGENTS[kind].apis.includes(api)) as SomeKinds;
}

/** How to get an agent that does not come with Control. */
export function installAdvice(kind: AgentKind): string | undefined {
  const { title, optional } = AGENTS[kind];
  const command = `npm install --global ${optional?.name}@${optional?.version}`;
  return (
    optional &&
    `${title} is proprietary and large, so it does not come with Control. Install it on each worker: ${command}`
  );
}

export function isAgentHeader(direction: 'request' | 'reply', name: string): boolean {
  return AGENT_KINDS.some((kind) => AGENTS[kind].headers?.[direction]?.test(name));
}
