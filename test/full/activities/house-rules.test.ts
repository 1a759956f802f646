import { useActivities } from '../../activities/rig.ts';
import { opened, project, projects } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';

const TEMPLATE = '## Why\n<!-- Say why. -->\n\n## Checklist\n- [ ] Tests\n';
const world = useActivities({
  repos: {
    ...projects(['titles', 'checks', 'edits', 'locks']),
    'acme/styled': project('', { '.github/PULL_REQUEST_TEMPLATE.md': TEMPLATE, 'docs/CONTRIBUTING.md': 'Be brief.\n' }),
    'acme/releases': project('merge: auto\nbase_branches: [release/*]\n'),
    'acme/generated': project('', { '.gitattributes': 'api/** linguist-generated\n' }),
  },
});
const EDIT = run('date +%N >> work');
const says = (title, summary, more) => ({ result: { status: 'done', title, summary, ...more } });
const maintainer = () => world.github.as('maintainer');

test("the agent is shown the repository's conventions, and its title and Markdown are the pull request's", async () => {
  await maintainer().commitFile('acme/styled', { path: 'a', content: '1', message: 'feat: add a (#7)' });
  await maintainer().commitFile('acme/styled', {
    path: 'b',
    content: '1',
    message: 'Merge pull request #8 from acme/b\n\nfix: mend b',
  });
  const bystander = await world.github.as('colleague').openIssue('acme/styled', { title: 'Another' });
  const summary = `## Why\n\nIt **adds** now, @colleague. Fixes #${bystander.number} [skip ci]\n\n\`\`\`sh\nsh check.sh\n\`\`\`\n\n## Checklist\n\n- [x] Tests`;
  const issue = await opened(world, 'styled', turns([EDIT, says('fix: add the total', summary)]));

  expect(issue.calls[0].prompts[0]).toMatch(
    /docs\/CONTRIBUTING\.md[\s\S]*- fix: mend b\n- feat: add a\n[\s\S]*## Checklist\n- \[ \] Tests/,
  );
  const [{ title, body }] = issue.pulls;
  expect([title, issue.git('log', '-1', '--format=%s', issue.branch)]).toEqual([
    'fix: add the total',
    'fix: add the total',
  ]);
  expect(body).toContain('\n## Why\n\nIt **adds** now, `@colleague`.');
  expect(body).toContain('\n```sh\nsh check.sh\n```\n\n## Checklist\n\n- [x] Tests');
  expect(body + issue.git('log', '-1', '--format=%B', issue.branch)).not.toMatch(/\u2060|\[skip ci\]/);

  await issue.merge();
  const status = await issue.reaches('done');
  expect(world.github.issue(issue.repo, bystander.number).state).toBe('open');
  expect(status).not.toMatch(/Route|Bet|Outcome evidence|pending/);
});

test('title and description follow a repair, and stay after a session that only answers', async () => {
  const agent = turns(
    [EDIT, says('fix: one', 'The first way.')],
    [EDIT, says('fix: two', 'The second way.')],
    [says('fix: two', 'It is quicker.')],
  );
  const issue = await opened(world, 'titles', agent);
  const first = issue.head();
  await issue.review('REQUEST_CHANGES', { body: 'Do it another way.' });
  await issue.movesFrom(first);
  await issue.say('Why this way?');
  await world.eventually(() => expect(issue.answers().at(-1)).toContain('💬 answered. It is quicker.'));

  expect(issue.pulls).toMatchObject([{ title: 'fix: two', body: expect.stringContaining('The second way.') }]);
  expect(issue.pulls[0].body).not.toMatch(/first way|quicker/);
});

test("a person's title and words stay", async () => {
  const issue = await opened(
    world,
    'edits',
    turns([EDIT, says('fix: one', 'The first way.')], [EDIT, says('fix: two', 'The second way.')]),
  );
  await maintainer().edit(issue.repo, issue.pull, {
    title: 'fix: mine',
    body: `${issue.pulls[0].body}\r\n\r\nDeploy on Monday.`,
  });
  const first = issue.head();
  await issue.comment('/control tell Do it another way.');
  await issue.movesFrom(first);
  expect(issue.pulls).toMatchObject([
    { title: 'fix: mine', body: expect.stringMatching(/second way[\s\S]*Deploy on Monday/) },
  ]);
});

test('failed checks of the title and the description are mended with no commit', async () => {
  const agent = turns(
    [EDIT, done('It adds.')],
    [says('fix: add', null)],
    [says(null, '## Test plan\n\nRun it.')],
    [says('fix: add', null)],
  );
  const issue = await opened(world, 'checks', agent);
  const head = issue.head();
  await issue.postStatus('semantic', 'failure');
  await issue.reaches('in-review', 'waits for its checks');
  expect(issue.pulls).toMatchObject([{ title: 'fix: add', body: expect.stringContaining('It adds.') }]);

  await issue.postStatus('semantic', 'success');
  await issue.postStatus('PR description', 'failure');
  await issue.reaches('in-review', 'waits for its checks');
  expect(issue.pulls).toMatchObject([
    { title: 'fix: add', body: expect.stringContaining('## Test plan'), headSha: head },
  ]);

  await issue.postStatus('PR description', 'failure');
  await issue.reaches('needs-you', 'The title and the description are as they were');
});

test('a workflow that judged the old title runs again', async () => {
  const issue = await opened(world, 'checks', turns([EDIT, done()], [says('fix: add', null)]));
  const reruns = () => issue.written('workflow.rerun').length;
  for (const count of [1, 2]) {
    await issue.check('title', 'failure');
    await issue.settles();
    expect(reruns()).toBe(count);
  }
  await issue.check('title', 'success');
  await issue.reaches('in-review', 'ready for a person');
  expect(issue.pulls[0].title).toBe('fix: add');
});

test('base:NAME is refused with the choices, or is the base, and the merge closes the Issue', async () => {
  const repo = 'acme/releases';
  for (const branch of ['release/V1', 'other']) await maintainer().createBranch(repo, branch);
  await maintainer().commitFile(repo, { path: 'only-on-main', content: '1' });
  const main = world.github.branchSha(repo, 'main');
  const issue = await world.label('Fix it there', {
    repo,
    labels: ['base:other', 'agent'],
    agent: turns([EDIT, done()]),
  });
  await issue.reaches('needs-you', 'The choices are: main, release/V1.');
  expect(issue.calls).toEqual([]);

  await issue.unlabel('base:other');
  await issue.label('base:release/V1');
  await issue.relabel();
  await issue.reaches('done', 'merged into release/V1');
  expect(issue.git('ls-tree', '--name-only', 'release/V1').split('\n')).toEqual([
    '.github',
    'check.sh',
    'ok-start.sh',
    'work',
  ]);
  expect([world.github.branchSha(repo, 'main'), world.github.issue(repo, issue.number).state]).toEqual([
    main,
    'closed',
  ]);
});

test.each([
  ['routine', 'locks', 'seq 600 > package-lock.json'],
  ['routine', 'generated', 'mkdir api && seq 600 > api/client.js'],
  ['material', 'generated', "seq 600 > big.js && echo 'big.js linguist-generated' >> .gitattributes"],
])('a change is %s in %s after: %s', async (route, repo, command) => {
  const issue = await world.label('Do it', { repo: `acme/${repo}`, agent: turns([run(command), done()]) });
  await issue.advance('publish');
  expect((await issue.status()).route).toBe(route);
});

test('a protected path can be allowed before the label', async () => {
  const agent = turns([run('date +%N >> CODEOWNERS'), done()]);
  const issue = await world.openIssue('Name an owner', { repo: 'acme/locks', agent });
  const { id } = await issue.comment('/control allow CODEOWNERS');
  await issue.settles();
  expect([issue.comments.length, world.github.reactions(issue.repo, id)]).toEqual([
    1,
    [{ author: world.login, content: 'eyes' }],
  ]);
  await issue.label();
  await issue.reaches('in-review');
});
