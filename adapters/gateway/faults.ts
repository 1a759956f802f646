import type { Response } from 'undici';
import type { Endpoint } from '../../config/secrets.ts';
import type { ModelFault, ModelRejection } from '../../core/model.ts';
import { oneLine } from '../../core/wording/text.ts';
import { connectionFault } from '../network/advice.ts';
import { retryDelay } from '../retry-after.ts';
import { withoutKey } from './endpoint.ts';
import { causeOf, delayIn } from './fault-rules.ts';
import { type Fields, fieldsOf, parseObject } from './json.ts';

const MAX_ERROR_BYTES = 64 * 1024;
const MAX_DETAIL_CHARS = 300;
/** The rules read no further, so that a long message cannot make them slow. */
const MAX_READ_CHARS = 2000;
/** Servers written with Pydantic quote the request, whose words say nothing of the cause. */
const QUOTED_REQUEST = /(['"]input\\*['"]:|input_value=).*/s;

export interface Failure extends ModelRejection {
  /** Absent when the request itself was at fault. */
  fault?: ModelFault;
}

/** A site that shares the API's host answers any other path with a page, and with 200. */
export function isFailure({ ok, headers }: Response): boolean {
  return !ok || /html/i.test(headers.get('content-type') ?? '');
}

/** `body` is the endpoint's own words, without the key. */
export async function readFailure(reply: Response, endpoint: Endpoint): Promise<Failure & { body: string }> {
  const { status, headers } = reply;
  const body = withoutKey(await readErrorBody(reply), endpoint);
  if (reply.ok) return { body, ...notAModel(`HTTP ${status}: a web page, not a model's reply`) };
  const error = errorIn(body);
  const said = status < 400 ? 'the endpoint redirects, and redirects are not followed' : error.message;
  const retryAfterMs = retryDelay(headers.get('retry-after-ms'), headers.get('retry-after'));
  return { body, ...classify(error, said ? `HTTP ${status}: ${said}` : `HTTP ${status}`, status, retryAfterMs) };
}

/** An error that arrived inside a reply whose status was 200. `error` is already without the key. */
export function failureInReply(error: Fields): Failure {
  return classify(error, `The reply ended in an error: ${error.message ?? codesOf(error)}`);
}

export function notAModel(detail: string): Failure {
  return { detail, isLasting: false, fault: { kind: 'url', detail, uncertain: true } };
}

export function outage(what: string, error: unknown, endpoint: Endpoint): Failure {
  const reason = connectionFault(new URL(endpoint.url).host, error);
  const detail = brief(withoutKey(`${what}: ${reason}`, endpoint));
  return { detail, isLasting: false, fault: { kind: 'outage', detail } };
}

function classify(error: Fields, summary: string, status?: number, askedMs?: number): Failure {
  const detail = brief(summary);
  // OpenRouter passes on in `raw` what the model's own provider said.
  const words = [error.message, fieldsOf(error.metadata).raw]
    .join(' ')
    .slice(0, MAX_READ_CHARS)
    .replace(QUOTED_REQUEST, '');
  const retryAfterMs = askedMs ?? delayIn(words);
  const cause = causeOf({ status, codes: codesOf(error), words, retryAfterMs });
  if (typeof cause === 'string') return { detail, isLasting: cause === 'conversation' };
  return { detail, isLasting: false, fault: { ...cause, detail, ...(retryAfterMs !== undefined && { retryAfterMs }) } };
}

function codesOf({ code, type, details, metadata }: Fields): string {
  const { error_type, reasons } = fieldsOf(metadata);
  const codes = [code, fieldsOf(details).error_code, error_type, reasons && 'moderation', type];
  return codes.filter(Boolean).join(' ').slice(0, MAX_READ_CHARS);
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

function errorIn(body: string): Fields {
  if (/^\s*</.test(body)) return { message: /<title>([^<]*)/i.exec(body)?.[1] ?? 'a web page' };
  const parsed = parseObject(body) ?? {};
  const error = fieldsOf(parsed.error);
  const message = [error.message, parsed.error, parsed.message, parsed.detail].find((each) => typeof each === 'string');
  return { ...parsed, ...error, message: message ?? body };
}

function brief(text: string): string {
  return oneLine(text, MAX_DETAIL_CHARS);
}
