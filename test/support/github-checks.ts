import { readFileSync } from 'node:fs';
import { once } from 'es-toolkit';
import { buildClientSchema, parse, validate } from 'graphql';
import type { Exchange, Observation, Webhook } from '../../simulator/github/observations.ts';
import { Description, type Node } from './github-description.ts';

/** Answers that any route can give, though the description lists them for only some. */
const UNIVERSAL_STATUSES = [301, 304, 307, 401, 403, 404, 410, 422];

// Both are large and never change, so they are read once.
const description = once(() => new Description());
const graphqlSchema = once(() => {
  const file = new URL('../../node_modules/@octokit/graphql-schema/schema.json', import.meta.url);
  return buildClientSchema(JSON.parse(readFileSync(file, 'utf8')), { assumeValid: true });
});

/** What GitHub's published descriptions do not allow in one request or webhook. */
export function violationsIn(observation: Observation): string[] {
  const [subject, problems] =
    observation.kind === 'webhook'
      ? [`webhook ${observation.event} ${observation.action ?? ''}`.trim(), checkWebhook(observation)]
      : [`${observation.method} ${observation.path}`, checkExchange(observation)];
  return problems.filter(Boolean).map((problem) => `${subject}: ${problem}`);
}

type Problems = (string | false | undefined)[];

function against(part: string, schema: Node, value: unknown): string | undefined {
  const problem = description().problem(schema, value);
  return problem && `${part} ${problem.trim()}`;
}

function jsonSchemaOf(message: Node): Node {
  return description().resolve(message)?.content?.['application/json']?.schema;
}

function checkWebhook({ event, action, payload }: Webhook): Problems {
  const name = [event, action].filter(Boolean).join('-').replaceAll('_', '-');
  const schema = jsonSchemaOf(description().document['x-webhooks'][name]?.post.requestBody);
  return [schema ? against('payload', schema, payload) : 'GitHub sends no such webhook'];
}

function checkExchange(exchange: Exchange): Problems {
  if (exchange.route === 'unknown') return ['the local GitHub does not serve this'];
  if (exchange.route === 'POST /graphql') return checkGraphql(exchange);
  const [method = '', template = ''] = exchange.route.split(' ');
  const operation = description().document.paths[template]?.[method.toLowerCase()];
  if (!operation) return [`GitHub has no ${exchange.route}`];
  return [
    ...checkParameters(operation, exchange),
    ...checkBody(operation, exchange),
    checkResponse(operation, exchange),
  ];
}

function checkGraphql({ body, status, injected }: Exchange): Problems {
  const failure = status >= 500 && !injected && `status ${status}`;
  try {
    return [failure, ...validate(graphqlSchema(), parse((body as Node).query)).map((error) => error.message)];
  } catch (error) {
    return [String(error)];
  }
}

function checkParameters(operation: Node, { params, query }: Exchange): Problems {
  const declared = (operation.parameters ?? []).map((parameter: Node) => description().resolve(parameter));
  return Object.entries({ path: params, query }).flatMap(([place, given]) => {
    const known = declared.filter((parameter: Node) => parameter.in === place);
    const missing = known.filter(({ name, required }: Node) => required && !(name in given));
    return [
      ...missing.map(({ name }: Node) => `${place} parameter ${name} is missing`),
      ...Object.entries(given).map(([name, text]) => {
        const schema = known.find((parameter: Node) => parameter.name === name)?.schema;
        if (!schema) return `unknown ${place} parameter ${name}`;
        const typed = ['integer', 'boolean'].includes(schema.type) && /^(\d+|true|false)$/.test(text);
        return against(`${place} parameter ${name}`, schema, typed ? JSON.parse(text) : text);
      }),
    ];
  });
}

function checkBody(operation: Node, { body }: Exchange): Problems {
  const schema = jsonSchemaOf(operation.requestBody);
  if (body === undefined) return [operation.requestBody?.required && 'the request needs a body'];
  if (!schema) return ['the request takes no body'];
  // The schemas let any extra key through, so a misspelt one has to be looked for.
  const keys = typeof body === 'object' && !Array.isArray(body) ? Object.keys(body ?? {}) : [];
  const known = description().keysOf(schema);
  const unknown = keys.filter((key) => !known.includes(key));
  return [against('request body', schema, body), ...unknown.map((key) => `unknown request key ${key}`)];
}

function checkResponse(operation: Node, { status, response, injected }: Exchange): string | undefined {
  if (injected) return undefined;
  if (status >= 500) return `status ${status}: ${JSON.stringify(response)}`;
  const documented = operation.responses[status];
  if (!documented && !UNIVERSAL_STATUSES.includes(status)) return `GitHub never answers ${status} here`;
  const schema = jsonSchemaOf(documented);
  return schema && response !== undefined ? against(`response ${status}`, schema, response) : undefined;
}
