import type { IncomingHttpHeaders } from 'node:http';
import type { Repository } from '../model/types.ts';
import type { Caller } from './caller.ts';
import type { Reply } from './route.ts';

export type Resource = 'core' | 'graphql';

export interface Incoming {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

/** A request that has been recognised, by the API or by git, and not yet handled. */
export interface Endpoint {
  route: string;
  params: Record<string, string>;
  body?: unknown;
  repo?: Repository;
  /** The quota it draws on, if any. */
  resource?: Resource;
  /** Whether it runs alone. Only git's reads and the Git LFS API do not. */
  exclusive: boolean;
  authenticate(): Caller;
  handle(caller: Caller): Reply | Promise<Reply>;
}
