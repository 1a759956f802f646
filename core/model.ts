export const MODEL_APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'] as const;
export type ModelApi = (typeof MODEL_APIS)[number];

/** How much a model reasons, in rising order. */
export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** Nobody waits for the answer, and a wrong one costs a repair. */
export const DEFAULT_EFFORT: Effort = 'high';

/** What the pinned agents recommend for coding, among the models whose price Control knows. */
export const DEFAULT_MODELS = { openai: 'gpt-6.2-sol', anthropic: 'claude-opus-5-5' } as const;

/** A failure of the model endpoint that is no fault of the Issue being worked on. */
export interface ModelFault {
  /** `limit` is a rate limit. `model` and `url` are wrong settings. */
  kind: 'auth' | 'credit' | 'limit' | 'outage' | 'model' | 'url';
  /** One short line for people, such as `HTTP 401: Incorrect API key`. */
  detail: string;
  retryAfterMs?: number;
  /** Endpoints answer a single bad request in the same way, so only another request can tell. */
  uncertain?: boolean;
}

/** The endpoint refused one request. */
export interface ModelRejection {
  detail: string;
  /** The cause lies in the conversation so far, so that every later request of it would be refused too. */
  isLasting: boolean;
}
