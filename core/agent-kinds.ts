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
  /** What Control writes there. */
  stateFiles: readonly string[];
  /** The names of the files in a repository that it takes as instructions, even where it does not trust it. */
  instructionFiles: readonly string[];
  /** Whether it has a review mode, which Control offers as a native provider. */
  hasOwnReview: boolean;
  /** The headers of its own that the gateway passes on. */
  headers?: { request: RegExp; reply: RegExp };
}

/** Where the operator names no kind, the first that fits is used. */
const TABLE = {
  codex: {
    title: 'Codex',
    apis: ['openai-responses'],
    takes: ['plugins'],
    stateFolder: '.codex',
    stateFiles: ['config.toml', 'plugins', 'sessions'],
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
    stateFiles: ['settings.json', 'models.json', 'turn.json', 'submit-result.mjs', 'adopt-sessions.mjs', 'sessions'],
    instructionFiles: ['AGENTS.override.md', 'AGENTS.md', 'AGENTS.MD', 'CLAUDE.md', 'CLAUDE.MD'],
    hasOwnReview: false,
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

export function isAgentHeader(direction: 'request' | 'reply', name: string): boolean {
  return AGENT_KINDS.some((kind) => AGENTS[kind].headers?.[direction].test(name));
}
