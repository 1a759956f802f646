import { EDIT, warnings } from '../../world/interruptions.ts';
import { done, fixes, run, shop } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const pi = (endpoint, model = 'gpt-6.2-sol') => ({ kind: 'pi', model, endpoint });
const world = useWorld(({ model }) => {
  model.serveOnly(['gpt-6.2-sol']);
  return {
    repos: { [SHOP]: shop('') },
    config: {
      agents: { chat: pi('chat'), claude: pi('anthropic'), typo: pi('openai', 'gtp-5.5'), lost: pi('site') },
      endpoints: { site: { url: model.siteUrl, api: 'openai-responses', key_env: 'MODEL_KEY' } },
      budget: { failures_in_a_row: 4 },
    },
  };
});

const AGENTS = ['codex', 'pi', 'chat', 'claude'];
const TASK = 'The total should be 3.';
const label = (name, agent) => world.label(`With ${name}`, { labels: [`agent:${name}`], agent });
const outages = async () => (await world.queue()).outages;
const timesTold = ({ prompts }) => prompts.filter((prompt) => prompt.includes(TASK)).length;

/** Edits, meets these replies one by one, and is done. */
function editsThen(...replies) {
  return (call) => (call.commands.includes(EDIT) ? (replies.shift() ?? done()) : run(EDIT));
}

test.each(AGENTS)('%s lives through rate limits and overload, before and after output', async (name) => {
  const limit = (inStream) => ({ fail: { kind: 'rate-limit', retryAfter: 1, inStream } });
  const overload = { fail: { kind: 'overloaded', inStream: 'after-output' } };
  const issue = await label(name, editsThen(limit(), limit('first'), limit('after-output'), overload));

  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.calls.map(({ prompts }) => prompts.length)).toEqual([1, 1, 1, 1, 1, 1]);
  for (const index of [1, 2, 3]) expect(issue.calls[index + 1].at - issue.calls[index].at).toBeGreaterThanOrEqual(1000);
  expect(warnings(world, 'Paused')).toEqual([]);
});

test('no credit is one pause, tried by tiny calls alone, after which the conversation goes on', async () => {
  const fail = { kind: 'no-credit', inStream: 'first' };
  const script = editsThen({ fail });
  const issue = await label('codex', (call) => {
    const reply = script(call);
    if (reply.fail) world.model.outage(fail);
    return reply;
  });
  const before = world.model.refusals.length;

  await issue.reaches('queued', /"openai" has no credit left .*Add credit/);
  await world.eventually(() => expect(world.model.refusals.length - before).toBeGreaterThanOrEqual(3));
  expect((await issue.record()).spend.map(({ attempts }) => Object.keys(attempts).length)).toEqual([1]);
  const [, second, third] = world.model.refusals.slice(before);
  expect(third.at - second.at).toBeGreaterThanOrEqual(800);
  world.model.outage(undefined);

  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.calls.at(-1).prompts).toEqual([expect.stringContaining(TASK), expect.not.stringContaining(TASK)]);
  expect(warnings(world, 'no credit')).toHaveLength(1);
  expect(await outages()).toEqual([]);
});

test.each(['codex', 'claude'])('a fault that only real calls meet is one pause too, for %s', async (name) => {
  const failures = [1, 2, 3].map(() => ({ fail: { kind: 'spend-limit', inStream: 'after-output' } }));
  const warned = warnings(world, 'no credit').length;
  const issue = await label(name, (call) => failures.shift() ?? fixes()(call));

  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.calls.map(timesTold)).toEqual([1, 1, 1, 1, 1]);
  expect(warnings(world, 'no credit')).toHaveLength(warned + 1);
});

test.each([
  ['codex', { fail: { kind: 'too-long', inStream: 'first' } }, 2],
  ['pi', { fail: { kind: 'foreign-reasoning' } }, 2],
  ['claude', { filtered: true }, 2],
  ['chat', { fail: { status: 400, message: 'Something new' } }, 3],
])('a conversation of %s that is always refused (%j) starts afresh with its edits', async (name, refusal, sessions) => {
  let isEdited = false;
  const issue = await label(name, (call) => {
    if (call.commands.includes(EDIT)) return refusal;
    if (isEdited) return done();
    isEdited = true;
    return run(EDIT);
  });

  await issue.reaches('in-review', `Sessions: ${sessions} of`);
  expect(issue.calls.at(-1).prompts).toEqual([expect.stringMatching(/should be 3.*An earlier conversation/s)]);
  expect(new Set(issue.calls.map(timesTold))).toEqual(new Set([1]));
  expect(issue.git('show', `${issue.branch}:notes.txt`)).toBe('first');
});

test.each([
  [{ kind: 'flagged' }, 'flagged', 2],
  [{ status: 403, message: 'Blocked by the firewall' }, 'firewall', 3],
])('a 403 to one request (%j) fails its Issue, and pauses nothing', async (fail, words, sessions) => {
  const paused = warnings(world, 'Paused').length;
  const issue = await label('chat', () => ({ fail }));

  const status = await issue.reaches(
    'needs-you',
    new RegExp(`a new conversation too.*refused its request.*${words}`, 's'),
  );
  expect(status).toContain(`Sessions: ${sessions} of`);
  expect(warnings(world, 'Paused')).toHaveLength(paused);
});

test('a wrong model or URL is found before a session is counted, and holds up no other agent', async () => {
  await (await label('codex')).reaches('in-review');
  const [typo, lost] = await Promise.all([label('typo'), label('lost')]);
  await typo.reaches('queued', /does not serve the model of the agent "typo".*Correct agents.typo.model/);
  await lost.reaches('queued', /a web page.*Check endpoints.site.url/);
  const checks = world.model.checks.length;
  await (await label('codex')).reaches('in-review');

  expect(world.model.checks).toHaveLength(checks);
  expect((await outages()).map(({ scope }) => scope).sort()).toEqual(['agent:typo', 'endpoint:site']);
  for (const issue of [typo, lost]) expect((await issue.record()).spend).toEqual([]);

  await world.restart({
    agents: { typo: { model: 'gpt-6.2-sol' } },
    endpoints: { site: { url: world.model.url } },
  });
  for (const issue of [typo, lost]) await issue.reaches('in-review', 'Sessions: 1 of');
  expect(await outages()).toEqual([]);
});

test('a wait for a rate limit is no stall', async () => {
  await world.restart({ recovery: { stall_after: '10s' } });
  const issue = await label('codex', editsThen({ fail: { kind: 'rate-limit', retryAfter: 12 } }));
  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.calls.at(-1).prompts).toHaveLength(1);
});

test('a long Retry-After ends the sandbox, and is a pause of that length', async () => {
  const issue = await label('codex', () => ({ fail: { kind: 'rate-limit', retryAfter: 3600 } }));
  await issue.reaches('queued', 'is at its usage limit');
  const [{ until }] = await outages();
  expect(Date.parse(until) - issue.calls[0].at).toBeGreaterThanOrEqual(3_600_000);
  expect((await issue.record()).spend).toEqual([]);
});
