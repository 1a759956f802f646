import type { AgentKind } from '../../core/agent-kinds.ts';
import type { Image } from '../../core/issue/conversation.ts';
import type { Effort, ModelApi } from '../../core/model.ts';
import type { OpenSandbox, SandboxProcess, SpawnOptions } from '../sandbox/sandbox.ts';

export interface AgentSettings {
  kind: AgentKind;
  model: string;
  /** The further models that it may call. */
  extra_models?: string[] | undefined;
  /** Without one, a model that is known to reason gets the default. */
  effort?: Effort | undefined;
  api: ModelApi;
  /** The host of the provider behind the gateway. */
  providerHost?: string | undefined;
  /** Whether the endpoint takes an output schema beside tools. By default only OpenAI's own models do. */
  outputSchema?: boolean | undefined;
  /** Host paths of the Pi extensions that the operator listed. */
  extensions: string[];
  /** Likewise, of plugins. */
  plugins?: string[] | undefined;
  skills?: string[] | undefined;
  /** Host files, by their path in the home. */
  files?: Record<string, string> | undefined;
  /** Whether the repository's own agent configuration loads. */
  trustsRepo: boolean;
}

/** When to give up on an agent that has stopped without a result, but that an extension may wake. */
export interface QuietRule {
  periodMs: number;
  /** For how long no model call has been open, whoever in the sandbox made it. */
  modelIdleMs(): number;
}

/** One line of a transcript. */
export type AgentEvent =
  | { type: 'prompt'; text: string }
  | { type: 'message'; text: string }
  | { type: 'command'; text: string }
  | { type: 'output'; text: string; exitCode?: number };

export interface TurnRequest {
  sandbox: OpenSandbox;
  /** Starts the agent's own process, where that takes more than `sandbox.spawn`. */
  spawn?: ((argv: string[], options: SpawnOptions) => Promise<SandboxProcess>) | undefined;
  settings: AgentSettings;
  /** A host folder that no sandbox can write, for the files that the agent gets read-only. */
  scratch: string;
  /** The conversation to resume. When its file is missing, a new one starts. */
  conversation: string | undefined;
  /** Awaited before the prompt is sent, so that the id is saved before any token is spent. */
  onConversation(id: string): Promise<void>;
  prompt(resumed: boolean): string;
  images?: ((resumed: boolean) => Image[]) | undefined;
  /** The JSON Schema of its result. */
  resultSchema: object;
  /** Asks for the agent's own review of the commits since this one, in place of a turn. */
  review?: { baseSha: string; wasInterrupted?: boolean } | undefined;
  /** Awaited as soon as the result is known, since the agent may take seconds more to exit. */
  onResult?: ((value: unknown) => Promise<void>) | undefined;
  onEvent(event: AgentEvent): void;
  /** Any sign of life from the agent's process. */
  onActivity(): void;
  quiet: QuietRule;
  signal: AbortSignal;
}

export type TurnEnd =
  /** The agent's result, parsed from JSON but not yet validated. */
  { ended: 'result'; value: unknown } | { ended: 'failure'; reason: string; metLimit?: true } | { ended: 'aborted' };

export interface Turn {
  /** Resolves once the agent's sandbox is gone. Rejects only when a callback of the request did. */
  end: Promise<TurnEnd>;
  /** Resolves to true once the text is in the conversation, and to false when the turn ends first. */
  steer(text: string, images?: Image[]): Promise<boolean>;
}

export interface Agent {
  /** The folders, relative to the home, that are enough to resume a conversation on another host. */
  conversationPaths: string[];
  startTurn(request: TurnRequest): Turn;
  isInstalled(): boolean;
  /** What its program says of its version. */
  version(sandbox: OpenSandbox): Promise<string>;
  /** Why the agent cannot start in this sandbox, or undefined. Spends no token. */
  problem(sandbox: OpenSandbox): Promise<string | undefined>;
}
