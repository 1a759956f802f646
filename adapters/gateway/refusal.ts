import type { ServerResponse } from 'node:http';
import type { ModelApi } from '../../core/model.ts';

/** Anthropic's names for its errors. */
const TYPES: Record<number, string> = {
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
};

/** The gateway's own answer to a call that it does not pass on. */
export class Refusal extends Error {
  readonly status: number;
  /** The part of the request that is at fault. */
  readonly param: string | null;

  constructor(status: number, message: string, param: string | null = null) {
    super(message);
    this.status = status;
    this.param = param;
  }

  /** In the shape of the API's own errors. */
  send(response: ServerResponse, api: ModelApi | undefined): void {
    const { status, message, param } = this;
    const isOurs = status >= 500;
    const body =
      api === 'anthropic-messages'
        ? { type: 'error', error: { type: isOurs ? 'api_error' : (TYPES[status] ?? 'invalid_request_error'), message } }
        : { error: { message, type: isOurs ? 'server_error' : 'invalid_request_error', param, code: null } };
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }
}
