import { Operator } from '../../world/operator.ts';
import { opened, projects, withPull, writes } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

async function theirPull(world, branch) {
  const colleague = world.github.as('colleague');
  await colleague.createBranch(SHOP, branch);
  await colleague.commitFile(SHOP, { path: branch, content: '1', branch });
  const { number } = await colleague.openPull(SHOP, { title: 'Mine', head: branch, base: 'main' });
  return withPull(Object.assign(world.adopt(SHOP, number, writes('work')), { branch }));
}

describe.each([
  ['webhooks', {}],
  ['polls alone', { webhooks: false, config: { discovery: { every: '1s' } } }],
])('with %s', (_, options) => {
  const world = useWorld({ repos: projects(['shop']), ...options });

  test('a pull request is adopted, repaired and let go, and a command elsewhere is answered', async () => {
    const pull = await theirPull(world, 'first');
    await pull.label();
    await pull.reaches('in-review');
    const theirs = pull.head();
    await pull.postStatus('ci', 'failure');
    const repaired = await pull.movesFrom(theirs);
    await pull.review('REQUEST_CHANGES', { body: 'More' }, 'maintainer');
    await pull.movesFrom(repaired);
    await pull.unlabel();
    await pull.reaches('stopped', 'The label was removed');

    const unlabelled = await world.openIssue('Later');
    await unlabelled.comment('/control retry');
    await world.eventually(() => expect(unlabelled.comments[1]).toContain('To start it, add the label agent.'));
  });
});

describe('in the workflows', () => {
  const world = useWorld({ repos: projects(['shop']) });
  const api = new Operator(world);

  test("the operator's routes take a pull request, by its name or its address", async () => {
    const pull = await theirPull(world, 'second');
    const issue = `${pull.pulls[0].htmlUrl}/files`;
    expect((await api.post('run', { issue })).body).toMatchObject({ issue: pull.name, started: true });
    await pull.reaches('in-review');
    const theirs = pull.head();
    await api.post('tell', { issue: pull.name, text: 'Add more.' });
    await pull.movesFrom(theirs);
    await api.post('stop', { issue });
    await pull.reaches('stopped');
    await api.post('retry', { issue });
    await pull.reaches('in-review');
    for (const name of ['status', 'explain', 'logs']) expect((await api.get(name, { issue })).status).toBe(200);
  });

  test('a title is mended with no commit, and a question is answered', async () => {
    const retitles = { result: { status: 'done', title: 'fix: add', summary: '' } };
    const issue = await opened(world, 'shop', turns([run('date > work'), done()], [retitles]));
    await issue.postStatus('title', 'failure');
    await world.eventually(() => expect(issue.pulls[0].title).toBe('fix: add'));

    const question = await world.label('How?', { agent: turns([{ result: { status: 'answer', summary: 'So.' } }]) });
    expect(await question.ends()).toMatchObject({ phase: 'done' });
    expect(question.comments.filter((body) => body.endsWith('So.'))).toHaveLength(1);
  });
});
