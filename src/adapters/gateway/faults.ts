import type { Response } from 'undici';
import type { ModelFault } from '../../core/model.ts';
import { oneLine } from '../../core/wording/text.ts';
import { connectionFault } from '../network/advice.ts';
import { retryDelay } from '../retry-after.ts';
import { type Endpoint, withoutKey } from './endpoint.ts';
import { type Fields, fieldsOf, parseObject } from './json.ts';

const MAX_ERROR_BYTES = 64 * 1024;
const MAX_DETAIL_CHARS = 300;

export interface Failure {
  /** The endpoint's own words, without the key. */
  body: string;
  detail: string;
  /** Absent when the request itself was at fault. */
  fault?: ModelFault;
}

export async function readFailure(reply: Response, endpoint: Endpoint): Promise<Failure> {
  const { status, headers } = reply;
  const body = withoutKey(await readErrorBody(reply), endpoint);
  const said = status < 400 ? 'the endpoint redirects, and redirects are not followed' : messageIn(body);
  const detail = brief(said ? `HTTP ${status}: ${said}` : `HTTP ${status}`);
  const kind = kindOf(status, said);
  if (!kind) return { body, detail };
  const retryAfterMs = retryDelay(headers.get('retry-after-ms'), headers.get('retry-after'));
  return { body, detail, fault: { kind, detail, ...(retryAfterMs === undefined ? {} : { retryAfterMs }) } };
}

/** An error that arrived inside a reply whose status was 200. `error` is already without the key. */
export function failureInReply(error: Fields): Omit<Failure, 'body'> {
  const code = `${error.code ?? ''} ${error.type ?? ''}`;
  const detail = brief(`The reply ended in an error: ${error.message ?? code}`);
  if (/authentication|permission|api_key|\b40[13]\b/.test(code)) return { detail, fault: { kind: 'auth', detail } };
  if (/rate_limit|quota|usage_limit|billing|\b(402|429)\b/.test(code))
    return { detail, fault: { kind: 'limit', detail } };
  if (/invalid|context|too_large|policy|filter|\b4\d\d\b/.test(code)) return { detail };
  return { detail, fault: { kind: 'outage', detail } };
}

export function outage(what: string, error: unknown, endpoint: Endpoint): ModelFault {
  const reason = connectionFault(new URL(endpoint.url).host, error);
  return { kind: 'outage', detail: brief(withoutKey(`${what}: ${reason}`, endpoint)) };
}

/** Providers report an empty account as a bad request, and a request that can never pass as a limit or a bad key. */
function kindOf(status: number, said: string): ModelFault['kind'] | undefined {
  if (status === 400 && /credit balance|usage limits?\b|billing hard limit/i.test(said)) return 'limit';
  if (status === 429 && /request too large/i.test(said)) return undefined;
  if (status === 403 && /access to (the )?model/i.test(said)) return undefined;
  if (status === 401 || status === 403) return 'auth';
  if (status === 402 || status === 429) return 'limit';
  return status >= 400 && status < 500 ? undefined : 'outage';
}

/** A body that is too long or broken is dropped whole, since a cut could leave half a key that no search finds. */
async function readErrorBody(reply: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of reply.body ?? []) {
      size += chunk.length;
      if (size > MAX_ERROR_BYTES) return '';
      chunks.push(chunk);
    }
  } catch {
    return '';
  }
  return Buffer.concat(chunks).toString();
}

function messageIn(body: string): string {
  const parsed = parseObject(body) ?? {};
  const candidates = [fieldsOf(parsed.error).message, parsed.error, parsed.message, parsed.detail];
  return candidates.find((each) => typeof each === 'string') ?? body;
}

function brief(text: string): string {
  return oneLine(text, MAX_DETAIL_CHARS);
}
