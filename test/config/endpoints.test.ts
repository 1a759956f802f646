import { checkModel } from '../../adapters/gateway/check-model.ts';
import { parseConfig } from '../../config/load-config.ts';
import { Secrets } from '../../config/secrets.ts';
import { withProfile } from '../../core/profile.ts';
import { useGateways } from '../gateway/harness.ts';

const gateways = useGateways();
const parse = (text) => parseConfig('control.yaml', `repos: [acme/shop]\n${text}`);
const withHeaders = (headers, more = '', url = 'https://models.example.com/v1') =>
  parse(`endpoints: { openai: { url: "${url}", api: openai-responses, headers: ${headers}, ${more} } }`);

test.each([
  ['{ "bad name": x }', "expected a header's name"],
  ['{ x-team: }', 'expected text, { secret_env: NAME }'],
  ['{ Content-Length: 1 }', 'the gateway sets this header itself'],
  ['{ x-team: a, X-Team: b }', 'is given twice'],
  ['{ x-team: "a\\r\\nhost: b" }', 'x-team'],
  ['{ api-key: { secret_env: A, secret_file: b } }', 'api-key'],
])('the headers %s are refused', (headers, problem) => {
  expect(withHeaders(headers).problems).toEqual([expect.stringContaining(problem)]);
});

test('a secret header that is not set is named, and every secret header is withheld from sandboxes', () => {
  const { value } = withHeaders(
    '{ api-key: { secret_env: AZURE }, Authorization: Bearer written-out-token, x-team: checkout-team }',
  );
  expect(() => new Secrets(value, {}).endpoints()).toThrow('endpoints.openai.headers.api-key has no secret: set AZURE');
  expect(new Secrets(value, { AZURE: 'azure-secret-1' }).withheld()).toEqual(['azure-secret-1', 'written-out-token']);
});

test.each([
  ['', undefined],
  ['key_env: KEY', 'Bearer the-model-key'],
])(
  'an endpoint gets its headers, with the key "%s", and what it says of them is redacted',
  async (key, authorization) => {
    let sent;
    const { url } = await gateways.upstream((request, response) => {
      sent = request.headers;
      response
        .writeHead(401)
        .end(JSON.stringify({ error: { message: `Wrong: ${sent['api-key']} of ${sent['x-team']}` } }));
    });
    const { value } = withHeaders('{ Api-Key: { secret_env: AZURE }, x-team: 42 }', key, url);
    const { openai } = new Secrets(value, { AZURE: 'azure-secret-1', KEY: 'the-model-key' }).endpoints();

    expect((await checkModel(openai, 'm', { timeoutMs: 60_000 })).detail).toContain('Wrong: [redacted] of 42');
    expect([sent['api-key'], sent.authorization]).toEqual(['azure-secret-1', authorization]);
  },
);

test("a profile's effort is its agent's alone", () => {
  const { value } = parse('profiles: { quick: { agent: pi, effort: low } }');
  const { agents } = withProfile(value, { profile: 'quick' });
  expect([agents.pi.effort, agents.codex.effort]).toEqual(['low', undefined]);
});

test.each([
  ['agents: { a: { kind: claude, model: m } }', 'Claude Code needs an endpoint whose api is anthropic-messages'],
  ['agents: { a: { kind: pi, model: m, effort: hard } }', 'low, medium, high, xhigh'],
  ['roles: { auditor: { agent: nobody } }', 'roles.auditor.agent'],
  [
    'teams: { pair: { nodes: [{ id: a, role: auditor, objective: Look }] } }',
    'teams.pair: The node "a" has the unknown role',
  ],
])('%s is refused', (text, problem) => {
  expect(parse(text).problems).toEqual([expect.stringContaining(problem)]);
});
