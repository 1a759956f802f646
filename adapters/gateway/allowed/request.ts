import type { IncomingHttpHeaders } from 'node:http';
import { isAgentHeader } from '../../../core/agent-kinds.ts';
import type { ModelApi } from '../../../core/model.ts';
import type { Fields } from '../json.ts';
import { ANTHROPIC_BETAS, ANTHROPIC_MESSAGES } from './anthropic-messages.ts';
import { OPENAI_CHAT } from './openai-chat.ts';
import { OPENAI_RESPONSES } from './openai-responses.ts';
import { anything, oneOf, only, type Rules } from './rules.ts';

const BODIES: Record<ModelApi, Rules> = {
  'openai-responses': OPENAI_RESPONSES,
  'openai-chat': OPENAI_CHAT,
  'anthropic-messages': ANTHROPIC_MESSAGES,
};

const BETAS = { 'anthropic-beta': ANTHROPIC_BETAS, 'openai-beta': ['responses=experimental'] };

/** No other header is sent on: not the agent's credentials, nor its choice of organisation, project, region or route. */
const PASSED_HEADERS = [
  /^(accept|user-agent|originator|anthropic-(version|beta)|openai-beta)$/,
  /^((x-)?session|thread|conversation)[-_]id$/,
  /^x-(client-request-id|session-affinity|openai-subagent|openai-internal-codex-responses-lite)$/,
];

export function checkBody(body: Fields, api: ModelApi, models: string[]): void {
  oneOf(...models)(body.model, 'model');
  only({ ...BODIES[api], model: anything })(body, '');
}

/** Anthropic's client marks its calls so. */
export function checkQuery(query: string): void {
  if (query) oneOf('beta=true')(query, 'the query');
}

export function allowedHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  for (const [name, allowed] of Object.entries(BETAS)) {
    for (const beta of String(headers[name] ?? '').match(/[^,\s]+/g) ?? []) {
      oneOf(...allowed)(beta.replace(/-\d{4}-?\d{2}-?\d{2}$/, ''), name);
    }
  }
  const passed = Object.entries(headers).filter(
    ([name]) => isAgentHeader('request', name) || PASSED_HEADERS.some((pattern) => pattern.test(name)),
  );
  return Object.fromEntries(passed.map(([name, value]) => [name, String(value)]));
}
