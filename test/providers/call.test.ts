import { existsSync } from 'node:fs';
import { appendFile, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { callProvider } from '../../adapters/providers/call.ts';
import { chooseProvider, listProviders } from '../../adapters/providers/providers.ts';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { Redactor } from '../../core/redactor.ts';
import { provide, WAYS } from './fixtures.ts';
import { configWith, dir } from './rig.ts';

const ENV = {
  GITHUB_TOKEN: 'made-up-github-token',
  OPENAI_API_KEY: 'made-up-model-key',
  DEPLOY_TOKEN: 'made-up-own-token',
};
const WITH_TOKEN = { manifest: { env: ['DEPLOY_TOKEN'] }, grant: { env: ['DEPLOY_TOKEN'] } };
const DEPLOYED = { summary: 'Deployed' };
const EFFECT = {
  capability: 'effect',
  scope: 'staging',
  input: { issue: 'acme/shop#1', node: 'deploy', objective: 'Deploy', inputs: [], idempotencyKey: 'key-1' },
};
const REVIEW = {
  capability: 'review',
  scope: 'acme/shop',
  input: { issue: 'acme/shop#1', title: 'Fix', baseSha: 'a', headSha: 'b', diff: '+x' },
};
const never = () => new Promise(() => undefined);

function call(provider, request = EFFECT, { env = ENV, forbidden = [], driver = 'bubblewrap', limits } = {}) {
  const config = configWith([provider], { sandbox: { env: { FOR_AGENTS: 'only' } } });
  const { read_paths: readPaths, env: shared } = config.sandbox;
  const sandbox = createSandbox({ driver, readPaths, hiddenPaths: [], path: process.env.PATH, env: shared, limits });
  const host = { withScratch: async (job) => job(await mkdtemp(join(dir, 'scratch-'))) };
  const services = { config, sandbox, host, forbidden, redactor: new Redactor(), env };
  return callProvider(services, provider.name, { signal: new AbortController().signal, ...request });
}

describe.each(Object.keys(WAYS))('by %s', (way) => {
  const isRemote = way === 'http' || way === 'service';

  test('an effect is asked for once, with its key and only its own credential, and leaves a receipt', async () => {
    const manifest = { ...WITH_TOKEN.manifest, token_env: isRemote ? 'DEPLOY_TOKEN' : undefined };
    const provider = await provide(dir, 'effect', DEPLOYED, { ...WITH_TOKEN, way, manifest });
    const { digests } = (await listProviders(configWith([provider]))).at(-1);
    expect(await call(provider)).toEqual({
      output: DEPLOYED,
      receipt: {
        ...{ provider: provider.name, class: WAYS[way], capability: 'effect', scope: 'staging', digests },
        ...{ idempotencyKey: 'key-1', startedAt: expect.any(String), endedAt: expect.any(String), outcome: 'done' },
      },
    });
    expect(provider.calls).toHaveLength(1);
    const [{ request, tool, env, headers }] = provider.calls;
    expect(request).toEqual({ capability: 'effect', scope: 'staging', ...EFFECT.input });
    expect(tool).toBe(WAYS[way] === 'cli' ? undefined : 'do_effect');
    expect(isRemote ? headers.authorization : `Bearer ${env.DEPLOY_TOKEN}`).toBe(`Bearer ${ENV.DEPLOY_TOKEN}`);
    expect(headers?.['idempotency-key']).toBe(way === 'service' ? 'key-1' : undefined);
    expect(JSON.stringify(provider.calls)).not.toMatch(/made-up-(github|model)|FOR_AGENTS/);
  });

  if (way === 'plugin') return;

  test('a failed effect may have happened, is not tried again, and its error is redacted', async () => {
    const fail = () => Promise.reject(new Error(`${ENV.DEPLOY_TOKEN} has expired`));
    const provider = await provide(dir, 'effect', fail, { ...WITH_TOKEN, way });
    expect(await call(provider)).toMatchObject({
      failure: expect.stringContaining('[secret] has expired'),
      mayHaveHappened: true,
      receipt: { outcome: 'unknown' },
    });
    expect(provider.calls).toHaveLength(1);
  });

  test('a provider that does not answer is stopped', async () => {
    const provider = await provide(dir, 'review', never, { way, manifest: { timeout: '300ms' } });
    expect(await call(provider, REVIEW)).toMatchObject({
      failure: expect.stringContaining('did not answer within 300ms'),
      mayHaveHappened: false,
      receipt: { outcome: 'failed' },
    });
  });
});

test.each(['command', 'stdio'])("a provider by %s is held to the sandbox's limits", async (way) => {
  const { failure } = await call(await provide(dir, 'review', never, { way }), REVIEW, { limits: { memory_mb: 5 } });
  expect(failure).toContain("it was stopped at the sandbox's limit of 5 MB of memory (sandbox.limits.memory_mb)");
});

test.each(['command', 'service', 'http'])('an answer by %s is capped', async (way) => {
  const provider = await provide(dir, 'effect', { summary: 'x'.repeat(2 ** 21) }, { way });
  expect((await call(provider)).failure).toContain('it sent more than 1048576 bytes');
});

test.each([
  [{ summary: 'Fine' }, 'findings'],
  [{ summary: 'Bad', findings: [{ title: 'No proof' }] }, 'findings[0].evidence'],
  [undefined, 'not JSON'],
])('the review %j is a failure, and not one without findings', async (answer, words) => {
  const result = await call(await provide(dir, 'review', answer, { way: 'service' }), REVIEW);
  expect(result.failure).toContain(words);
  expect(result).not.toHaveProperty('output');
});

test.each([
  ['its manifest changed', ({ folder }) => appendFile(join(folder, 'provider.yaml'), '\n'), {}],
  ['its implementation changed', ({ folder }) => appendFile(join(folder, 'main.mjs'), '\n'), {}],
  ['is not allowed effect in the scope "live"', () => {}, { scope: 'live' }],
  ['is not allowed review', () => {}, REVIEW],
  ['idempotency key', () => {}, { input: { ...EFFECT.input, idempotencyKey: '' } }],
  ['idempotency key', () => {}, { idempotencyKey: 'another' }],
])('after its selection, a call is still refused with "%s"', async (words, spoil, changes) => {
  const provider = await provide(dir, 'effect', DEPLOYED);
  expect(await chooseProvider(configWith([provider]), EFFECT)).toHaveProperty('chosen');
  await spoil(provider);
  expect(await call(provider, { ...EFFECT, ...changes })).toMatchObject({
    failure: expect.stringContaining(words),
    mayHaveHappened: false,
    receipt: { outcome: 'refused' },
  });
  expect(provider.calls).toEqual([]);
});

test.each([
  [ENV.GITHUB_TOKEN, "DEPLOY_TOKEN holds a credential of Control's"],
  [`Bearer ${ENV.OPENAI_API_KEY}`, "DEPLOY_TOKEN holds a credential of Control's"],
  ['', 'DEPLOY_TOKEN, which is empty'],
])('the value "%s" is not handed over', async (value, words) => {
  const provider = await provide(dir, 'effect', DEPLOYED, WITH_TOKEN);
  expect((await call(provider, EFFECT, { env: { ...ENV, DEPLOY_TOKEN: value } })).failure).toContain(words);
  expect(provider.calls).toEqual([]);
});

test('a credential can come from a file, and is scrubbed from an answer', async () => {
  const file = join(dir, 'own-token');
  await writeFile(file, 'made-up-file-token\n');
  const manifest = { env: ['TOKEN'], token_env: 'TOKEN' };
  const options = { way: 'service', manifest, grant: { env_files: { TOKEN: file } } };
  const provider = await provide(dir, 'effect', { summary: 'Used made-up-file-token' }, options);
  expect((await call(provider)).output).toEqual({ summary: 'Used [secret]' });
  expect(provider.calls[0].headers.authorization).toBe('Bearer made-up-file-token');
});

test('a program sees its listed files and the checkout, and can write neither', async () => {
  const workspace = await mkdtemp(join(dir, 'checkout-'));
  await writeFile(join(workspace, 'total.js'), 'the code');
  const program = `path=$(sed 's/.*"workspace":"\\([^"]*\\)".*/\\1/'); touch new "$path/new"
    echo "{\\"summary\\": \\"$(echo *), $(cat "$path/total.js")\\", \\"findings\\": []}"`;
  const provider = await provide(dir, 'review', {}, { program, manifest: { command: ['sh', 'main.mjs'] } });
  await provider.write('unlisted.mjs', '');
  expect((await call(provider, { ...REVIEW, workspace })).output.summary).toBe('main.mjs, the code');
  expect(existsSync(join(workspace, 'new'))).toBe(false);
});

test('a program reaches no host that its manifest leaves out', async () => {
  const provider = await provide(dir, 'effect', DEPLOYED, { manifest: { hosts: [] } });
  expect((await call(provider)).failure).toContain('fetch failed');
  expect(provider.calls).toEqual([]);
});

test("a service at one of Control's own addresses is not called", async () => {
  const provider = await provide(dir, 'review', {}, { way: 'service' });
  const { hosts: forbidden } = provider.grant;
  expect((await call(provider, REVIEW, { forbidden })).failure).toContain(`It may not reach ${forbidden[0]}`);
  expect(provider.calls).toEqual([]);
});

test('an MCP server that dies before it is asked has done nothing', async () => {
  const options = { way: 'stdio', manifest: { command: ['sh', '-c', 'echo no licence >&2; exit 1'] } };
  expect(await call(await provide(dir, 'effect', DEPLOYED, options))).toMatchObject({
    failure: expect.stringContaining('no licence'),
    mayHaveHappened: false,
  });
});

test('an abort ends the call with its reason', async () => {
  const stop = new AbortController();
  const provider = await provide(dir, 'effect', () => never(stop.abort(new Error('the worker is stopping'))));
  await expect(call(provider, { ...EFFECT, signal: stop.signal })).rejects.toThrow('the worker is stopping');
});

test('an observer works under the driver none too', async () => {
  const seen = { result: 'success', events: 12, note: 'No error in 12 orders' };
  const request = { capability: 'observe', scope: 'acme/shop', input: { issue: 'acme/shop#1' } };
  expect((await call(await provide(dir, 'observe', seen), request, { driver: 'none' })).output).toEqual(seen);
});
