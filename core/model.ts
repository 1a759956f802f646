export const MODEL_APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'] as const;
export type ModelApi = (typeof MODEL_APIS)[number];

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
