import type { IncomingHttpHeaders } from 'node:http';
import type { AgentKind } from '../../core/agent-kinds.ts';
import type { ModelApi } from '../../core/model.ts';

export interface Usage {
  input: number;
  output: number;
}

export type FailureKind =
  | 'no-credit'
  | 'spend-limit'
  | 'rate-limit'
  | 'overloaded'
  | 'timeout'
  | 'unknown-model'
  | 'too-long'
  | 'flagged'
  | 'foreign-reasoning';

/** With a `kind`, it has the status, codes and message that the real provider of the call's API gives. */
export type Failure = ({ status: number; kind?: undefined } | { kind: FailureKind; status?: undefined }) & {
  /** Seconds, sent as `Retry-After`, or inside a stream as part of the message. */
  retryAfter?: number;
  message?: string;
  /** The status is 200, and the error is an event of the stream. */
  inStream?: 'first' | 'after-output';
};

export type Reply = (
  | { run: string }
  | { result: unknown }
  | { say: string }
  /** Arguments that are a string go to a free-form tool, such as Codex's `apply_patch`. */
  | { tool: string; namespace?: string; arguments: unknown }
  | { fail: Failure }
  /** The stream ends as it does when a content filter stops the reply. */
  | { filtered: true }
  | { endless: true }
) & { usage?: Usage };

/** One request to the model, in terms that depend on neither the API nor the agent. */
export interface ModelCall {
  api: ModelApi;
  agent: AgentKind;
  /** Whether it comes from Codex's own review. */
  isReview: boolean;
  model: string;
  /** Milliseconds since the epoch. */
  at: number;
  conversation: string | undefined;
  /** Control's prompts, oldest first. */
  prompts: string[];
  /** Every shell call of the conversation so far. */
  commands: string[];
  outputs: string[];
  /** The number of shell results since the last prompt. */
  step: number;
  raw: string;
  headers: IncomingHttpHeaders;
  /** Resolves when the reply ended or the client hung up. */
  closed: Promise<void>;
  reply?: Reply;
  /** Input and output tokens, as reported. Zero until the reply has reported any. */
  tokens: number;
  outputTokens: number;
}

export type Script = (call: ModelCall) => Reply | Promise<Reply>;

export function nodeOf({ prompts }: ModelCall): string | undefined {
  return /^You are the node "(.+?)"/.exec(prompts[0] ?? '')?.[1];
}
