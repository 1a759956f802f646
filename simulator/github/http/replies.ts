import { createHash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { messageOf } from '../../../core/errors.ts';
import { HttpError } from '../model/errors.ts';
import type { Incoming, Reply } from './route.ts';

export function replyToError(error: unknown): Reply {
  const refusal =
    error instanceof HttpError ? error : new HttpError(500, `The local GitHub failed: ${messageOf(error)}`);
  const { status, message, errors, headers } = refusal;
  const documentation_url = 'https://docs.github.com/rest';
  return {
    status,
    headers,
    json: { message, errors, url: headers.location, documentation_url, status: String(status) },
  };
}

/** Adds an ETag to a successful read, and answers 304 to a caller who already has it. Each token has its own. */
export function conditional({ method, headers }: Incoming, reply: Reply): Reply {
  if (method !== 'GET' || (reply.status ?? 200) !== 200) return reply;
  const digest = createHash('sha256')
    .update(headers.authorization?.split(' ').at(-1) ?? '')
    .update(reply.raw ?? JSON.stringify(reply.json));
  const tag = `"${digest.digest('hex')}"`;
  const etag = `W/${tag}`;
  if (headers['if-none-match']?.includes(tag)) return { status: 304, headers: { etag } };
  return { ...reply, headers: { ...reply.headers, etag } };
}

/** Git shows plain text to its user, and sends credentials only when challenged. */
export function forGit(reply: Reply): Reply {
  const { status, json } = reply;
  const headers = {
    ...reply.headers,
    ...(status === 401 && { 'www-authenticate': 'Basic realm="GitHub"' }),
    // curl silently repeats a request when a kept connection dies, which would hide a dropped reply.
    connection: 'close',
  };
  return { status, headers, raw: reply.raw ?? `${(json as { message: string }).message}\n` };
}

/** git-lfs shows the message of an error only under its own media type. */
export function forLfs(reply: Reply): Reply {
  const headers = {
    ...(reply.json !== undefined && { 'content-type': 'application/vnd.git-lfs+json' }),
    ...(reply.status === 401 && { 'lfs-authenticate': 'Basic realm="GitHub"' }),
    // As for git: a kept connection would hide a dropped reply.
    connection: 'close',
  };
  return { ...reply, headers: { ...headers, ...reply.headers } };
}

export function send(response: ServerResponse, reply: Reply, fault?: 'drop' | 'cut' | 'status'): void {
  const body = Buffer.from(reply.raw ?? JSON.stringify(reply.json) ?? '');
  if (fault === 'drop' || (fault === 'cut' && body.length === 0)) {
    response.destroy();
    return;
  }
  const type = `${reply.raw === undefined ? 'application/json' : 'text/plain'}; charset=utf-8`;
  response.writeHead(reply.status ?? 200, {
    ...(body.length > 0 && { 'content-type': type, 'content-length': body.length }),
    ...reply.headers,
  });
  if (fault === 'cut') response.write(body.subarray(0, body.length >> 1), () => response.destroy());
  else response.end(body);
}
