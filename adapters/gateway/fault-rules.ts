// Providers differ in the status that they give one cause, so an error's codes and words count for more.

import type { ModelFault } from '../../core/model.ts';

/** An error as the endpoint worded it. */
export interface ProviderError {
  /** None for an error inside a reply whose status was 200. */
  status: number | undefined;
  codes: string;
  words: string;
  retryAfterMs: number | undefined;
}

/** Whose fault it is: the endpoint's, the whole conversation's, or that of this request alone. */
export type Cause = Pick<ModelFault, 'kind' | 'uncertain'> | 'conversation' | 'request';

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}

const NO_CREDIT_CODE = /insufficient_(quota|credit)|credit_balance|(spend|usage)_limit|billing|budget_exceeded/i;
const NO_CREDIT = anyOf(
  /credit balance|(insufficient|out of|more) (credit|balance|funds)|exceeded your current quota/,
  /(billing hard|spend|spending|usage) limit|key limit exceeded|budget has been exceeded/,
);
const RATE_LIMIT = /rate.?limit|slow.?down|too.many.requests|resource.exhausted/i;
const TOO_LONG = anyOf(
  /context.?(length|window|size|limit)|(prompt|input|string)( is|_)? ?too.long|above_max_length|too.large/,
  /maximum (prompt|input) length|input token count|token.limit.exceeded|reduce the length/,
);
const AGAINST_POLICY = /_policy|(content|usage|management) polic|content.?filter|moderation|flagged|invalid_prompt/i;
const DAMAGED_HISTORY = anyOf(
  /encrypted.content|signature.{0,20}thinking|thinking.{0,20}(signature|cannot be modified)|thought.signature/,
  /no tool (output|call) found|without .?tool_result|must be followed by tool messages|required .?reasoning.? item/,
  /item with id .{0,100}not found|invalid.(base64.)?image|could not process image/,
  /image_(parse_error|too_small|file_not_found)|(empty|unsupported|failed_to_download)_image/,
);
const UNKNOWN_MODEL = anyOf(
  /model.?not.?(found|exist)|deployment.?not.?found|(invalid|unknown|unsupported|no such).model|not a valid model/,
  /model\b.{0,120}(does not exist|not found)|not_found_error model:|access (to )?(the )?model/,
);
const CLOSED_ACCOUNT = /(account|organi[sz]ation).{0,20}(disabled|deactivated|suspended)|api.key.(not.valid|invalid)/i;
const UNKNOWN_PATH = /unexpected endpoint|unknown (request )?url|invalid url \(/i;
/** A proxy's login, a timeout, a conflict, a call that came too early and one that a proxy dropped. */
const PASSING_STATUSES = [407, 408, 409, 425, 499];

export function causeOf({ status: given, codes, words, retryAfterMs }: ProviderError): Cause {
  const text = `${codes} ${words}`;
  const status = given ?? statusMeantBy(codes, words);
  if (NO_CREDIT_CODE.test(codes) || status === 402) return { kind: 'credit' };
  // Some word a limit for each minute as a quota, and then say when it ends.
  if (NO_CREDIT.test(words) && (status !== 429 || retryAfterMs === undefined)) return { kind: 'credit' };
  if (status === 429) return /request too large/i.test(words) ? 'conversation' : { kind: 'limit' };
  if (UNKNOWN_MODEL.test(text)) return { kind: 'model', uncertain: true };
  if (status === 401) return { kind: 'auth' };
  if (status === 413 || [TOO_LONG, AGAINST_POLICY, DAMAGED_HISTORY].some((it) => it.test(text))) return 'conversation';
  if (status === 403 || CLOSED_ACCOUNT.test(text)) return { kind: 'auth', uncertain: true };
  if ([404, 405, 501].includes(status) || UNKNOWN_PATH.test(words)) return { kind: 'url', uncertain: true };
  return status >= 400 && status < 500 && !PASSING_STATUSES.includes(status) ? 'request' : { kind: 'outage' };
}

function statusMeantBy(codes: string, words: string): number {
  const stated = /\b[45]\d\d\b/.exec(codes)?.[0];
  if (stated) return Number(stated);
  if (/authentication|api_key/i.test(codes)) return 401;
  if (/permission/i.test(codes)) return 403;
  if (RATE_LIMIT.test(`${codes} ${words}`)) return 429;
  return /invalid|bad_?request|not_found/i.test(codes) ? 400 : 500;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?![a-z])/gi;

/** Inside a stream there is no header, only words such as "try again in 1m12.5s" or "retry after 6 seconds". */
export function delayIn(words: string): number | undefined {
  const phrase = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?){1,3})/i.exec(words)?.[1] ?? '';
  const amounts = [...phrase.toLowerCase().matchAll(AMOUNT)].map(([, count, unit = '']) => {
    return Number(count) * (/^(ms|mil)/.test(unit) ? 1 : (UNIT_MS[unit.charAt(0)] ?? 0));
  });
  return amounts.length > 0 ? Math.ceil(amounts.reduce((sum, ms) => sum + ms)) : undefined;
}
