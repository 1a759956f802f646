import Ajv from 'ajv/dist/2020.js';
import { readOnlyToken } from '../../operator/api/access.ts';
import { MAX_TOOL_CHARACTERS } from '../../operator/api/mcp.ts';
import { OPERATIONS, routeOf } from '../../operator/operations/catalogue.ts';
import { inOrder } from '../support/in-order.ts';
import { Operator } from '../world/operator.ts';
import { done, FIX, run, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

// As an App, whose own labels carry no authority at all.
const world = useWorld({ app: {}, config: { prices: { 'gpt-6.2-sol': { input: 2, output: 10 } } } });
const api = new Operator(world);
const usage = { input: 100_000, output: 1000 };
let issue;
let mcp;
beforeAll(async () => {
  mcp = await api.mcp();
  // A Schedule fires on the hour, and the poll's requests would count as the API's.
  await world.temporal.schedule.getHandle('discovery').pause();
});
afterAll(() => mcp.close());
const call = async (name, input) => (await mcp.callTool({ name, arguments: input })).structuredContent;

describe('access', () => {
  const routes = [...OPERATIONS.map(routeOf), { method: 'POST', url: '/mcp' }];
  for (const url of ['/metrics', '/openapi.json']) routes.push({ method: 'GET', url });

  test('everything but health needs the token, and the public listener has none of it', async () => {
    for (const { method, url } of routes) {
      for (const token of ['', 'wrong'])
        expect(await api.send(method, url, { token })).toEqual({ status: 401, body: { error: expect.any(String) } });
      const headers = { authorization: `Bearer ${api.token}` };
      expect((await fetch(`http://${world.config.listen.webhooks}${url}`, { method, headers })).status).toBe(404);
    }
    expect(await api.send('GET', '/healthz', { token: '' })).toEqual({ status: 200, body: { ok: true } });
    expect(world.log.join('\n')).not.toContain(api.token);
  });

  test('the read-only token looks, and changes nothing', async () => {
    const token = readOnlyToken(api.token);
    expect(await api.get('status', {}, { token })).toEqual({
      status: 200,
      body: { issues: [], counts: {}, inbox: 0, next: null },
    });
    for (const { name } of OPERATIONS.filter(({ scope }) => scope === 'write'))
      expect(await api.post(name.replace(' ', '/'), {}, { token })).toEqual({
        status: 403,
        body: { error: 'This token may only read.' },
      });
    const reader = await api.mcp(token);
    const refused = await reader.callTool({ name: 'submit', arguments: { repo: SHOP, title: 'No' } });
    expect(refused).toMatchObject({ isError: true, content: [{ text: 'This token may only read.' }] });
    expect(world.github.issues(SHOP)).toEqual([]);
    await reader.close();
  });

  test.each([
    [{ host: 'rebound.example' }, 403],
    [{ origin: 'https://other.example' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:9000', origin: 'http://localhost:9000' }, 200],
  ])('with the headers %j it answers %i', async (headers, status) => {
    expect((await api.get('about', {}, { headers })).status).toBe(status);
    expect((await api.send('GET', '/', { headers })).status).toBe(status);
  });

  test('every mistake is named, in the one shape', async () => {
    const json = { 'content-type': 'application/json' };
    const answers = [
      [await api.get('status', { issue: '12' }), 400, "issue: expected owner/repo#12 or an Issue's URL"],
      [await api.get('status', { limit: 'many' }), 400, 'limit: expected a whole number from 1 to 500'],
      [await api.get('status', { phse: 'done' }), 400, 'phse'],
      [await api.get('explain', { issue: `${SHOP}#99` }), 404, 'no record of acme/shop#99'],
      [await api.get('logs', { issue: 'acme/other#1' }), 404, "not among the operator's repos: acme/shop"],
      [await api.post('tell', { issue: `${SHOP}#1` }), 400, 'text: is required'],
      [await api.post('submit', { repo: SHOP, title: 'T', agent: 'hal' }), 400, 'no agent named "hal"'],
      [await api.post('run', { issue: `${SHOP}#99` }), 404, 'is not an Issue or a pull request on GitHub'],
      [await api.post('pause', { repo: 'acme/shpo' }), 404, "not among the operator's repos"],
      [await api.post('resume', { repo: 'acme/shpo' }), 404, "not among the operator's repos"],
      [await api.send('POST', '/api/stop', { headers: json, body: '{' }), 400, 'JSON'],
      [await api.send('GET', '/api/nothing'), 404, 'There is no route GET /api/nothing'],
      [await api.send('GET', '/api/%zz'), 400, 'url'],
    ];
    for (const [answer, status, text] of answers)
      expect(answer).toEqual({ status, body: { error: expect.stringContaining(text) } });
    // The answer is 503 until the scheduler has started.
    await world.eventually(async () =>
      expect(await api.post('drain', { host: 'nowhere' })).toEqual({
        status: 404,
        body: { error: expect.stringContaining('There is no host "nowhere"') },
      }),
    );
    expect(world.github.issues(SHOP)).toEqual([]);
  });
});

const step = inOrder();

describe('work handed over through MCP', () => {
  test('each tool has both schemas and its hints', () => {
    const hints = mcp.tools.map(({ name, annotations: { readOnlyHint, destructiveHint } }) => {
      return `${name}${readOnlyHint ? ' reads' : ''}${destructiveHint ? ' destroys' : ''}`;
    });
    const expected = ['status reads', 'explain reads', 'logs reads', 'submit', 'tell', 'stop destroys', 'retry'];
    const contract = [
      'route reads',
      'outcome_check reads',
      'outcome_show reads',
      'outcome_record',
      'outcome_revise destroys',
      'outcome_defer',
    ];
    expect(hints).toEqual([...expected, ...contract, 'providers_list reads', 'providers_resolve reads']);
    for (const tool of mcp.tools)
      expect(tool).toMatchObject({ inputSchema: { type: 'object' }, outputSchema: { type: 'object' } });
  });

  step('one key opens one Issue and starts one run, though calls race and a reply is lost', async () => {
    const noise = Array.from({ length: 3 }, () => ({ ...run('seq 9000'), usage }));
    issue = api.expectIssue(SHOP, turns([...noise, { ...run(FIX), usage }, { ...done(), usage }]));
    world.github.dropReplyOnce('POST /repos/{owner}/{repo}/issues');
    const task = { repo: SHOP, title: 'Fix the total', body: 'It should be 3.', key: 'total-1' };
    const answers = await Promise.all([call('submit', task), call('submit', task), call('submit', task)]);
    expect(answers.map((answer) => answer.issue)).toEqual([issue.name, issue.name, issue.name]);
    expect(answers.filter(({ created }) => created)).toHaveLength(1);

    await issue.reaches('in-review');
    expect(await call('submit', task)).toMatchObject({ issue: issue.name, created: false });
    expect(await api.post('submit', { ...task, body: 'Another task' })).toMatchObject({ status: 409 });
    expect(world.github.issues(SHOP)).toHaveLength(1);
    expect(issue.calls[0].prompts[0]).toContain(
      "as approved by the API token's holder\n\nFix the total\n\nIt should be 3.",
    );
    expect((await issue.record()).approvals).toMatchObject([{ by: "the API token's holder", trusted: true }]);
  });

  step('status and explain read it back, with its cost, and ask nothing of GitHub', async () => {
    await issue.settles();
    const before = world.github.requests().length;
    const [view] = (await call('status', { issue: issue.name })).issues;
    expect(view).toMatchObject({
      phase: 'in-review',
      tokens: 505_000,
      sessions: 1,
      cost: 1.05,
      costUsd: 1.05,
      place: null,
    });
    expect(view.pullRequest).toMatch(/\/pull\/2$/);
    expect((await call('status', { issue: view.url })).issues[0].issue).toBe(issue.name);
    const { facts, timeline } = await call('explain', { issue: issue.name.toUpperCase() });
    expect(facts).toContainEqual({ name: 'Verification', value: expect.stringContaining('sh check.sh passed') });
    expect(timeline[0].text).toBe("Approved by the API token's holder.");
    expect((await api.get('spend', { days: 2 })).body.days.reduce((sum, day) => sum + day.cost, 0)).toBeCloseTo(1.05);
    expect(world.github.requests().slice(before)).toEqual([]);
  });

  step('logs page without a gap, and a tool cuts long output', async () => {
    const { events } = (await api.get('logs', { issue: issue.name })).body;
    expect(JSON.stringify(events).length).toBeGreaterThan(MAX_TOOL_CHARACTERS);
    const paged = [];
    for (let page = { more: true }; page.more; paged.push(...page.events))
      page = (await api.get('logs', { issue: issue.name, limit: 2, ...(page.cursor && { cursor: page.cursor }) })).body;
    expect(paged).toEqual(events);
    expect((await api.get('logs', { issue: issue.name, tail: 3 })).body.events).toEqual(events.slice(-3));

    const capped = await call('logs', { issue: issue.name });
    expect(capped.events).toHaveLength(events.length);
    expect(JSON.stringify(capped).length).toBeLessThan(MAX_TOOL_CHARACTERS);
  });

  step('stop, tell and retry are recorded as the holder of the token', async () => {
    await call('stop', { issue: issue.name });
    await issue.reaches('stopped', "Stopped by the API token's holder.");
    issue.script = turns([done()]);
    expect((await call('tell', { issue: issue.name, text: 'Is it whole?' })).message).toContain('kept for a retry');
    await call('retry', { issue: issue.name });
    await issue.reaches('in-review');
    expect(issue.calls.at(-1).prompts.at(-1)).toContain("Message from the API token's holder\n\nIs it whole?");
    const { timeline } = await call('explain', { issue: issue.name });
    const orders = timeline.filter(({ by }) => by === "the API token's holder").map(({ text }) => text.split(' ')[0]);
    expect(orders).toEqual(['Approved', 'stop', 'tell', 'retry']);
  });

  step('after the merge, status has the receipt and there is no run to retry', async () => {
    await issue.merge();
    await issue.ends();
    const [view] = (await call('status', { issue: issue.name })).issues;
    expect(view).toMatchObject({
      phase: 'done',
      receipt: { pullRequest: 2, approval: { by: "the API token's holder" } },
    });
    expect(await api.post('retry', { issue: issue.name })).toMatchObject({ status: 409 });
  });
});

test('a closed Issue refuses a message rather than losing it', async () => {
  const other = await world.openIssue('Soon closed');
  await api.post('pause');
  await api.post('run', { issue: other.name });
  await other.reaches('queued');
  await other.close();
  await other.ends();
  const refusal = { status: 409, body: { error: `${other.name} is closed. Reopen it first.` } };
  expect(await api.post('tell', { issue: other.name, text: 'Hello' })).toEqual(refusal);
  await api.post('resume');
});

step('the OpenAPI document has every operation, and the answers fit it', async () => {
  const { body: document } = await api.send('GET', '/openapi.json');
  expect(Object.keys(document.paths)).toEqual(OPERATIONS.map((operation) => routeOf(operation).url));
  const ajv = new Ajv({ strict: true });
  for (const [path, { get }] of Object.entries(document.paths).filter(([, methods]) => methods.get)) {
    const required = get.parameters
      .filter((parameter) => parameter.required)
      .map(({ name }) => [name, name === 'issue' ? issue.name : 'review']);
    await world.eventually(async () => {
      const { status, body } = await api.send('GET', `${path}?${new URLSearchParams(required)}`);
      ajv.validate(get.responses[200].content['application/json'].schema, body);
      expect({ path, status, errors: ajv.errors }).toEqual({ path, status: 200, errors: null });
    });
  }
});

step('/metrics has the queue, sessions, tokens, outcomes and quota', async () => {
  await world.eventually(async () => {
    const { body } = await api.send('GET', '/metrics');
    expect(body).toMatch(/^control_queue_depth 0$/m);
    expect(body).toMatch(/^control_sessions_capacity\{host=".+"\} 4$/m);
    expect(body).toMatch(/^control_slots_granted_total 2$/m);
    expect(body).toMatch(/^control_tokens_today \d+$/m);
    expect(body).toMatch(/^control_outcomes_total\{phase="done"\} 1$/m);
    expect(body).toMatch(/^control_github_quota_remaining\{quota=".+"\} [1-9]\d+$/m);
  });
});
