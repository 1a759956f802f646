import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { useShell } from '../../cli/launch.ts';
import { configOf, provide } from '../../providers/fixtures.ts';
import { inOrder } from '../../support/in-order.ts';
import { isChallenge, planBlock, withChallenger } from '../../world/contract.ts';
import { owner, withGraph, writer } from '../../world/graphs.ts';
import { opened, project } from '../../world/pulls.ts';
import { never } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

let reviewer;
let observer;
let deployer;
const world = useWorld(async ({ dir }) => {
  const findings = [{ title: 'From outside', evidence: 'Line 1 is odd' }];
  const onlyForShop = { scopes: [SHOP, 'acme/other'], grant: { allow: { review: [SHOP] } } };
  reviewer = await provide(dir, 'review', { summary: 'Looked.', findings }, { way: 'stdio', ...onlyForShop });
  observer = await provide(dir, 'observe', { result: 'success', events: 40, note: 'All quiet' }, { way: 'command' });
  deployer = await provide(dir, 'effect', { summary: 'Deployed' }, { way: 'command' });
  const repos = { [SHOP]: project(), 'acme/other': project('challenge: always\n') };
  return { repos, config: { ...configOf(reviewer, observer, deployer), recovery: { heartbeat_timeout: '5s' } } };
});
const shell = useShell();
const deploys = (effect = 'staging') => [
  writer('api'),
  owner('deploy', { role: 'effect-owner', needs: ['api'], effect }),
];

describe('a material change', () => {
  let issue;

  const step = inOrder();

  step("is challenged by the operator's MCP server, at no session of its own", async () => {
    issue = await opened(world, 'shop', withChallenger(), { body: planBlock(), labels: ['material', 'agent'] });
    await issue.reaches('needs-you', 'the agent declined finding 1');
    expect(issue.answers()[0]).toContain(`By ${reviewer.name}: 1 finding.`);
    expect(reviewer.calls).toMatchObject([
      { request: { headSha: issue.head(), diff: expect.stringContaining('+++ b/work') } },
    ]);
    expect(issue.calls.filter(isChallenge)).toEqual([]);
    expect((await issue.record()).providerCalls).toMatchObject([{ provider: reviewer.name, outcome: 'done' }]);
  });

  step('has a provider observe its outcome only when the owner asks, and only in an allowed scope', async () => {
    await issue.merge();
    await issue.ends();
    expect(observer.calls).toEqual([]);
    await issue.comment('/control outcome observe product acme/secret', 'colleague');
    await issue.reaches('needs-you', 'acme/secret');
    await issue.comment('/control outcome observe product', 'colleague');
    await issue.reaches('done', /Product outcome: \*\*met\*\*.*asked by colleague.*40 eligible events. All quiet/);
    expect(observer.calls).toMatchObject([
      { request: { evidenceClass: 'product', success: 'Errors fall below 0.1%' } },
    ]);
    expect(issue.statusComments[0]).toContain('Operational recurrence: **pending**');
  });
});

test('where the reviewer is not allowed, it needs a person, and no other takes its place', async () => {
  const issue = await opened(world, 'other', withChallenger());
  await issue.reaches('needs-you', /The independent challenge could not be made.*acme\/other/);
  expect(issue.calls.filter(isChallenge)).toEqual([]);
  const args = ['providers', 'resolve', 'review', '--agent', 'pi', '--config', world.configFile];
  const { code, stdout } = await shell.run([...args, '--scope', SHOP]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/native[\s\S]*plugin/) });
  expect((await shell.run([...args, '--scope', 'acme/other'])).code).toBe(1);
});

test('an effect whose outcome is unknown after a crash goes to a person, and is tried again under the same key', async () => {
  deployer.answer = never;
  const issue = await withGraph(world, deploys());
  await issue.reaches('needs-you', 'in the scope `staging`');
  await issue.comment('/control approve deploy');
  await world.eventually(() => expect(deployer.calls).toHaveLength(1));
  await world.control.kill();
  deployer.answer = { summary: 'Deployed' };
  await world.start();
  await issue.reaches('needs-you', 'may or may not have happened');
  expect(deployer.calls).toHaveLength(1);

  await issue.comment('/control approve deploy');
  await issue.reaches('in-review');
  const [first, second] = deployer.calls.splice(0).map(({ request }) => request);
  expect(first).toMatchObject({
    objective: 'The objective of deploy',
    idempotencyKey: expect.stringContaining(issue.workflowId),
  });
  expect(second).toEqual(first);
  expect(issue.callsOf('deploy')).toEqual([]);
});

test('an effect provider that has changed since its review is refused, until it is reviewed again', async () => {
  await appendFile(join(deployer.folder, 'main.mjs'), '\n// changed\n');
  const issue = await withGraph(world, deploys());
  await issue.reaches('needs-you', 'waits for a person to approve');
  await issue.comment('/control approve deploy');
  await issue.reaches('needs-you', 'The node "deploy" cannot act.');
  expect(deployer.calls).toEqual([]);
  await deployer.review();
  await issue.comment('/control retry');
  await issue.reaches('in-review');
  expect(deployer.calls).toHaveLength(1);
});
