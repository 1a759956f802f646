/** One request, as the log keeps it. */
export interface LoggedRequest {
  /** A route template, `git push`, `git fetch`, `git advertise`, `git lfs …`, `page`, or `unknown`. */
  route: string;
  method: string;
  path: string;
  /** The repository's present name. */
  repo?: string;
  login?: string;
  /** Sent by `as()`. */
  person: boolean;
  /** 0 when the connection was dropped before the request was handled. */
  status: number;
  /** Whether it counted against the primary quota. */
  counted: boolean;
  fault?: 'drop' | 'cut' | 'status';
  /** When it arrived, in milliseconds since the epoch. */
  at: number;
}

/** A REST or GraphQL request and its answer. */
export interface Exchange extends Pick<LoggedRequest, 'route' | 'method' | 'path' | 'status'> {
  kind: 'exchange';
  params: Record<string, string>;
  query: Record<string, string>;
  body: unknown;
  /** Missing when the answer is not JSON. */
  response: unknown;
  /** The answer came from an injected fault. */
  injected: boolean;
}

export interface Webhook {
  kind: 'webhook';
  /** The `X-GitHub-Delivery` header. */
  id: string;
  event: string;
  action: string | undefined;
  payload: Record<string, unknown>;
}

export type Observation = Exchange | Webhook;
export type Observer = (observation: Observation) => void;
