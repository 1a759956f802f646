import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inOrder } from '../../support/in-order.ts';
import { createReceiver, newSecret, sender } from '../../world/integrations.ts';
import { asks, done, FIX, gate, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const SOURCE_SECRET = newSecret();
const RETRY_AFTER_S = 3;
const answers = {
  good: undefined,
  slack: undefined,
  choosy: undefined,
  throttled: undefined,
  dead: undefined,
  added: undefined,
  hanging: () => {},
  busy: (post, response) => {
    const isFirst = at.busy.posts.filter(({ event }) => event.id === post.event.id).length === 1;
    response.writeHead(isFirst ? 429 : 204, { 'retry-after': RETRY_AFTER_S }).end();
  },
  moved: (_post, response) => response.writeHead(307, { location: '/elsewhere' }).end(),
  gone: (_post, response) => response.writeHead(410).end(),
};
const at = {};
const signed = (name, more) => ({ url: at[name].url, secret_env: `SECRET_${name}`, per_minute: 6000, ...more });

const world = useWorld(async ({ dir }) => {
  for (const [name, answer] of Object.entries(answers)) {
    at[name] = await createReceiver(answer);
    if (name !== 'dead') await at[name].listen();
  }
  await writeFile(join(dir, 'slack-url'), `${at.slack.url}\n`);
  const merges = { events: ['merged'] };
  const notify = {
    good: signed('good'),
    hanging: signed('hanging'),
    throttled: signed('throttled', { per_minute: 1 }),
    slack: { url_file: 'slack-url', format: 'slack', per_minute: 6000 },
    choosy: signed('choosy', { events: ['paused'], repos: [SHOP] }),
    ...Object.fromEntries(['dead', 'busy', 'moved', 'gone'].map((name) => [name, signed(name, merges)])),
  };
  const secrets = Object.entries(at).map(([name, { secret }]) => [`SECRET_${name}`, secret]);
  const sources = { alerts: { repo: SHOP, secret_env: 'SOURCE_SECRET', start: true, agent: 'pi' } };
  return { env: { ...Object.fromEntries(secrets), SOURCE_SECRET }, config: { notify, sources } };
});
afterAll(() => {
  for (const receiver of Object.values(at)) receiver.close();
});

const hears = (issue, types, receiver = at.good) =>
  world.eventually(() => {
    const events = [...new Map(receiver.about(issue).map((event) => [event.id, event])).values()];
    expect(events.map(({ type }) => type).sort()).toEqual(types.toSorted());
    return events;
  });
const delivery = (receiver, event) => world.temporal.workflow.getHandle(`notify-${receiver}-${event.id}`);

let delivered;
let merged;

const step = inOrder();

step("an Issue's whole life reaches a receiver, signed, while another receiver hangs", async () => {
  const agent = turns([asks('Which?')], [asks('Sure?')], [run(FIX), done()]);
  delivered = await world.label('Ping <!channel> at https://example.com', { agent });
  await hears(delivered, ['started', 'needs-you']);
  await delivered.comment('That one.');
  await hears(delivered, ['started', 'needs-you', 'needs-you']);
  await delivered.comment('Yes.');
  await delivered.reaches('in-review');
  await delivered.merge();
  await delivered.ends();

  const events = await hears(delivered, ['started', 'needs-you', 'needs-you', 'pull-request-opened', 'merged']);
  merged = events.find(({ type }) => type === 'merged');
  const [pull] = delivered.pulls;
  expect(merged).toEqual({
    id: `${delivered.workflowId}-merged-${pull.number}`,
    type: 'merged',
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    data: {
      repo: SHOP,
      issue: delivered.name,
      title: 'Ping <!channel> at https://example.com',
      url: world.github.issue(SHOP, delivered.number).htmlUrl,
      agent: 'codex',
      pullRequest: pull.htmlUrl,
      reason: `Pull request ${pull.number} was merged.`,
    },
  });
  for (const { path, headers, event } of at.good.posts) {
    expect([path, headers['webhook-id']]).toEqual([new URL(at.good.url).pathname, event.id]);
  }
  expect(at.hanging.posts).not.toEqual([]);
  expect((await delivery('hanging', events[0]).describe()).status.name).toBe('RUNNING');
});

step('Slack gets a message in which the title neither pings nor links', async () => {
  const { body, headers } = await world.eventually(() => {
    const post = at.slack.posts.find((each) => each.body.includes('*Merged*'));
    expect(post).toBeDefined();
    return post;
  });
  expect(JSON.parse(body).text).toContain(`<${merged.data.url}|${delivered.name}>`);
  expect(body).toContain('Ping &lt;!channel&gt;');
  expect(body).not.toContain('https://example.com');
  expect(headers).not.toHaveProperty('webhook-signature');
});

step('Retry-After is honoured, no redirect is followed, 410 ends the tries, and a hung try is given up', async () => {
  await delivery('busy', merged).result();
  const [first, second] = at.busy.posts;
  expect(second.event).toEqual(first.event);
  expect(second.at - first.at).toBeGreaterThanOrEqual(RETRY_AFTER_S * 1000);
  expect(Number(second.headers['webhook-timestamp'])).toBeGreaterThan(Number(first.headers['webhook-timestamp']));

  await world.eventually(() => expect(at.moved.posts.length).toBeGreaterThan(1));
  expect(at.moved.posts.map(({ path }) => path)).not.toContain('/elsewhere');

  await expect(delivery('gone', merged).result()).rejects.toThrow();
  expect(at.gone.posts).toHaveLength(1);
  await world.eventually(() => expect(world.log.join('\n')).toContain('hanging did not answer within 10 s'));
});

step('a dead receiver gets its event after a kill -9, and a new receiver hears nothing old', async () => {
  await world.eventually(() => expect(world.log.join('\n')).toContain('dead could not be reached (ECONNREFUSED)'));
  await world.scheduler.signal('pause');
  await world.eventually(() => expect(at.choosy.posts).toHaveLength(1));
  await delivery('choosy', at.choosy.posts[0].event).result();

  await world.control.kill();
  await at.dead.listen();
  await world.start('start', { notify: { added: signed('added') } });
  expect(await hears(delivered, ['merged'], at.dead)).toEqual([merged]);

  await delivered.settles();
  await delivered.ends();
  await world.scheduler.signal('pause', SHOP);
  await world.eventually(() => expect(at.added.posts).not.toEqual([]));
  const told = await Array.fromAsync(world.temporal.workflow.list({ query: "WorkflowId STARTS_WITH 'notify-added-'" }));
  expect(told.filter(({ workflowId }) => !workflowId.includes('paused'))).toEqual([]);
  expect(at.added.posts.map(({ event }) => event.data.scope)).toEqual([`repo:${SHOP}`]);
  await world.scheduler.signal('resume');
  await world.scheduler.signal('resume', SHOP);
});

test('an Issue that is deleted is announced as stopped', async () => {
  const issue = await world.label('Soon gone', { agent: turns([asks('Which?')]) });
  await hears(issue, ['started', 'needs-you']);
  await world.github.deleteIssue(issue.repo, issue.number);
  await hears(issue, ['started', 'needs-you', 'stopped']);
});

test('a source that may start a run starts one for each opening, and outages and stops are told', async () => {
  const alert = sender(world, 'alerts', SOURCE_SECRET);
  const send = () => alert({ key: 'total', title: 'The total is wrong', body: 'It should be 3.' });
  const working = gate(done());
  world.model.outage({ status: 503 });
  const first = await send();
  const issue = world.adopt(SHOP, first.number, turns([working]));
  expect(first).toMatchObject({ outcome: 'opened', started: true });
  await world.eventually(() =>
    expect(at.choosy.posts.map(({ event }) => event.data.scope)).toContain('endpoint:openai'),
  );
  world.model.outage(undefined);
  await working.reached;
  expect(await hears(issue, ['started'])).toMatchObject([
    { data: { agent: 'pi', reason: 'Approved by the source alerts.' } },
  ]);

  await issue.comment('/control stop');
  await hears(issue, ['started', 'stopped']);
  expect(await send()).toMatchObject({ outcome: 'updated', started: false });
  expect((await issue.settles()).phase).toBe('stopped');
  await issue.comment('/control retry');
  await issue.reaches('working');
  await issue.comment('/control stop');
  await hears(issue, ['started', 'stopped', 'stopped']);
  await issue.comment('/control retry');
  await issue.reaches('working');

  // Unheard of by the workflow, so that the source finds a closed Issue whose run still counts as live.
  const heal = world.github.loseWebhooks();
  await issue.close();
  expect((await Promise.all([send(), send()])).map(({ started }) => started).sort()).toEqual([false, true]);
  heal();
  await world.eventually(async () =>
    expect((await issue.record()).approvals).toMatchObject([{ by: 'the source alerts' }, { by: 'the source alerts' }]),
  );
  await issue.settles();
  expect((await issue.record()).run.state).toBe('active');
  await world.eventually(() => {
    const starts = at.good.about(issue).filter(({ type }) => type === 'started');
    expect(new Set(starts.map(({ id }) => id)).size).toBe(2);
  });
});

step('per_minute holds events back', () => {
  expect(at.throttled.posts.length).toBeGreaterThan(0);
  expect(at.throttled.posts.length).toBeLessThan(at.good.posts.length);
});

step('no URL and no secret is in a history or the log, and Control stops cleanly with events waiting', async () => {
  const texts = [...world.log];
  for await (const { workflowId, runId } of world.temporal.workflow.list()) {
    const history = await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    texts.push(Buffer.from(history.constructor.encode(history).finish()).toString());
    const { raw } = await world.temporal.workflow.getHandle(workflowId, runId).describe();
    texts.push(JSON.stringify(raw.pendingActivities));
  }
  const all = texts.join('\n');
  expect(all).toContain('"receiver":"slack"');
  for (const { url, secret } of Object.values(at)) {
    expect(all.includes(new URL(url).pathname)).toBe(false);
    expect(all.includes(secret.slice('whsec_'.length))).toBe(false);
  }
  expect(await world.control.stop()).toBe(0);
});
