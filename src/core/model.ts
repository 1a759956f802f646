export const MODEL_APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'] as const;
export type ModelApi = (typeof MODEL_APIS)[number];

export const AGENT_KINDS = ['codex', 'pi'] as const;
export type AgentKind = (typeof AGENT_KINDS)[number];

/** A failure of the model endpoint that is no fault of the Issue being worked on. */
export interface ModelFault {
  kind: 'auth' | 'limit' | 'outage';
  /** One short line for people, such as `HTTP 401: Incorrect API key`. */
  detail: string;
  retryAfterMs?: number;
}
