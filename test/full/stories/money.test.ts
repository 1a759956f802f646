import { sumBy } from 'es-toolkit';
import { readDay } from '../../../adapters/store/days.ts';
import { inOrder } from '../../support/in-order.ts';
import { testWithinOneDay } from '../../support/same-day.ts';
import { Operator } from '../../world/operator.ts';
import { done, FIX, never, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  config: {
    agents: { codex: { model: 'gpt-5.5', extra_models: ['gpt-5.4-mini'] }, pi: { model: 'gpt-5.5' } },
    profiles: { small: { model: 'gpt-5.4', budget: { usd_per_issue: 1 } } },
  },
});
const api = new Operator(world);
const costOf = async (issue) => (await api.get('status', { issue: issue.name })).body.issues[0].costUsd;
const costToday = async () => (await readDay(world.store, Date.now())).cost;
const using = (reply, input, output) => ({ ...reply, usage: { input, output } });
const curl = (body) =>
  `curl -s "$(sed -n 's/^base_url = "\\(.*\\)"/\\1/p' "$CODEX_HOME/config.toml")/responses" -d '${JSON.stringify(body)}'`;
let priced;

const step = inOrder();

step('with no prices given, each request is priced for its own model and tier, and the rest are refused', async () => {
  priced = await world.openIssue('Fix the total');
  const ask = { stream: true, input: `A question on GitHub Issue ${priced.name}` };
  const asks = [
    { ...ask, model: 'gpt-5.4-mini' },
    { ...ask, model: 'gpt-5.5-pro' },
    { ...ask, model: 'gpt-5.5', service_tier: 'priority' },
    { ...ask, model: 'gpt-5.5', tools: [{ type: 'web_search' }] },
  ];
  const lead = turns([using(run([FIX, ...asks.map(curl)].join('; ')), 100_000, 1000), using(done(), 300_000, 1000)]);
  priced.script = (call) => (call.model === 'gpt-5.5' ? lead(call) : using({ say: 'Yes' }, 100_000, 0));
  await priced.label();

  // $0.53, $0.075 and, in the long-context tier, $3.045.
  await priced.reaches('in-review', 'Cost: $3.65 of $25.00');
  expect(await costOf(priced)).toBeCloseTo(3.65, 2);
  expect(priced.calls.map(({ model }) => model)).toEqual(['gpt-5.5', 'gpt-5.4-mini', 'gpt-5.5']);
  expect(priced.calls.at(-1).outputs[0]).toMatch(/allow model .*allow service_tier .*allow tools\[0\]/s);
});

test("a profile's budget cuts a stream, and holds across a retry, a new label and a kill", async () => {
  const agent = turns([run(FIX), { endless: true }]);
  const issue = await world.label('Fix the total', { agent, labels: ['profile:small', 'agent'] });
  await issue.reaches('needs-you', /Stopped at the money budget: \S+ of \S*1\.00 used/);
  await issue.calls[1].closed;
  const cost = await costOf(issue);
  expect(cost).toBeGreaterThanOrEqual(1);
  expect(cost).toBeLessThan(1.3);

  await issue.comment('/control retry');
  await issue.settles();
  await world.control.kill();
  await world.start();
  await issue.relabel();
  expect(await issue.settles()).toMatchObject({ phase: 'needs-you', cost });
  expect(issue.calls.map(({ model }) => model)).toEqual(['gpt-5.4', 'gpt-5.4']);
});

testWithinOneDay("a request's input is in the record and the day by the time that the model sees it", async () => {
  const before = await costToday();
  const seen = Promise.withResolvers();
  const issue = await world.label('Fix the total', {
    agent: async () => never(seen.resolve(await Promise.all([issue.record(), costToday()]))),
  });
  const [{ spend }, today] = await seen.promise;
  const [{ usd }] = Object.values(spend[0].attempts);
  expect(usd).toBeCloseTo((issue.calls[0].raw.length / 4) * 5e-6, 3);
  expect(today - before).toBeCloseTo(usd, 6);
  await issue.comment('/control stop');
  await issue.calls[0].closed;
  await issue.settles();
});

step('a new price rewrites nothing, and a request whose input alone is too dear is not sent', async () => {
  await world.restart({ prices: { 'gpt-5.5': { input: 20_000, output: 1 } } });
  await world.wake(await priced.record());
  expect((await priced.settles()).cost).toBeCloseTo(3.65, 2);

  const issue = await world.label('Fix the total');
  await issue.reaches('needs-you', "and the next request's input would cost");
  expect(issue.calls).toEqual([]);
  expect(await issue.status()).toMatchObject({ cost: 0, sessions: 0 });
});

step('an Issue that has only tokens in its record is held to the budget', async () => {
  await world.restart({ prices: { 'gpt-5.5': { input: 5, output: 30 } } });
  await world.editRecord(priced, ({ spend }) => {
    spend[0].attempts = { 1: { tokens: 6_000_000, output: 0, cached: 0, ms: 1 } };
  });
  await priced.workflow.signal('tell', 'Round it too');
  await priced.reaches('needs-you', 'Stopped at the money budget');
  expect(await costOf(priced)).toBe(30);
});

testWithinOneDay("sessions side by side share the day's budget, and go on once it is raised", async () => {
  const before = await costToday();
  await world.restart({ budget: { usd_per_day: before + 4 } });
  const bothAsk = Promise.withResolvers();
  let asking = 0;
  const endless = async () => {
    if (++asking === 2) bothAsk.resolve();
    await bothAsk.promise;
    return { endless: true };
  };
  const agent = turns([run(FIX), endless], [done()]);
  const issues = [await world.label('One', { agent }), await world.label('Two', { agent })];
  for (const issue of issues) await issue.reaches('queued', /Paused until midnight UTC.*usd.*per.*day/);

  const spent = (await costToday()) - before;
  expect(spent).toBeGreaterThan(3.9);
  expect(spent).toBeLessThan(5.2);
  const records = await Promise.all(issues.map((issue) => issue.record()));
  const attempts = records.flatMap(({ spend }) => Object.values(spend[0].attempts));
  expect(sumBy(attempts, ({ usd }) => usd)).toBeCloseTo(spent, 6);

  for (const issue of issues) issue.script = () => done();
  await world.restart({ budget: { usd_per_day: 250 } });
  for (const issue of issues) await issue.reaches('in-review', 'Sessions: 1 of');
});
