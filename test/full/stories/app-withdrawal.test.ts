import { join } from 'node:path';
import { createRepository } from '../../../simulator/git-repository.ts';
import { Operator } from '../../world/operator.ts';
import { shop } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const [PUBLIC, ELSEWHERE] = ['acme/docs', 'globex/site'];
const world = useWorld(async ({ dir, github }) => {
  await createRepository(join(dir, 'public'), shop());
  await github.addRepository(PUBLIC, join(dir, 'public'), { private: false });
  return { app: {}, repos: { [SHOP]: shop(), [ELSEWHERE]: shop() }, config: { repos: [SHOP, ELSEWHERE, PUBLIC] } };
});
const api = new Operator(world);
const outages = async () => ((await api.get('status')).body.outages ?? []).map(({ scope }) => scope).sort();
const poll = () => world.temporal.schedule.getHandle('discovery').trigger('BUFFER_ONE');

async function atWork(repo) {
  const issue = await world.label('At work', { repo, agent: () => new Promise(() => {}) });
  await world.eventually(() => expect(issue.calls).toHaveLength(1));
  return issue;
}

let bystander: Awaited<ReturnType<typeof atWork>>;
beforeAll(async () => {
  bystander = await atWork(ELSEWHERE);
});

test.each([
  ['delete', SHOP, 'a webhook', 'not installed', [PUBLIC, SHOP]],
  ['suspend', SHOP, 'a poll', 'suspended', [PUBLIC, SHOP]],
  ['remove', PUBLIC, 'a webhook', 'not installed', [PUBLIC]],
  ['remove', SHOP, 'a poll', 'not installed', [SHOP]],
])('%s on %s, found by %s, ends its session and no other', async (how, repo, news, state, lost) => {
  const issue = await atWork(repo);
  await issue.reaches('working');
  const hearAgain = world.github.loseWebhooks(() => news === 'a poll');
  const restore = world.github.withdrawApp('control', repo, how);
  if (news === 'a poll') await poll();

  const reason = `Control's GitHub App is ${state} on ${repo}.`;
  expect(await issue.ends()).toMatchObject({ phase: 'stopped', reason });
  await issue.calls[0].closed;
  await world.eventually(async () => expect(await outages()).toEqual(lost.map((name) => `repo:${name}`)));
  expect((await world.queue()).running).toEqual([expect.objectContaining({ issue: bystander.name })]);
  expect(bystander.calls).toHaveLength(1);

  hearAgain();
  restore();
  await issue.reaches('stopped', `is ${state} on`);
  await world.eventually(async () => expect(await outages()).toEqual([]));
});
