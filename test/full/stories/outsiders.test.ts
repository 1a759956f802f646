// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the expressions of GitHub Actions
import { saveMessage } from '../../../adapters/store/messages.ts';
import { newSecret, sender } from '../../world/integrations.ts';
import { project, projects, withPull, writes } from '../../world/pulls.ts';
import { asks, done, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const workflow = (on, secret = 'NPM_TOKEN') => ({
  '.github/workflows/ci.yml': `on: ${on}\njobs:\n  test:\n    steps:\n      - run: echo \${{ secrets.${secret} }}\n`,
});
const SECRET = newSecret();
const world = useWorld({
  env: { SOURCE_SECRET: SECRET },
  config: {
    github: { trusted_bots: ['echo'] },
    sources: { alerts: { repo: 'acme/secrets', secret_env: 'SOURCE_SECRET' } },
  },
  repos: {
    ...projects(['secrets', 'moving'], '', workflow('pull_request')),
    'acme/token': project('', workflow('push', 'GITHUB_TOKEN')),
    'acme/auto': project('merge: auto\n', workflow('{ push: { branches: [main] } }')),
    'acme/manual': project('', workflow('{ push: { branches: [main] } }')),
    'acme/run': project('outsider_ci: run\n', workflow('push')),
  },
});
beforeAll(() => world.github.addUser('echo[bot]', 'write', { type: 'Bot' }));

const start = (repo, options) =>
  world.label('Do it', { repo: `acme/${repo}`, by: 'stranger', agent: writes('work'), ...options });
const branchOf = (issue) => issue.git('for-each-ref', '--format=%(objectname)', `refs/heads/${issue.branch}`);
const changesOn = (issue) => issue.comments.filter((body) => body.startsWith('<!-- agent-control:change '));

/** Waits until the Issue asks for its `count`th approval, and returns that commit. */
async function asked(issue, count = 1) {
  await world.eventually(() => expect(changesOn(issue)).toHaveLength(count));
  const [, sha] = /change (\w+)/.exec(changesOn(issue).at(-1));
  await issue.reaches('needs-you', `\`/control approve ${sha.slice(0, 7)}\``);
  return sha;
}

test('hidden text reaches the agent by no path, and gives no order', async () => {
  const graph = '<div hidden>\n\n```control-graph\nnodes: POISON\n```\n\n</div>';
  const issue = await world.openIssue('Do\u{e0041}\u202e it', {
    ...{ repo: 'acme/token', by: 'stranger', body: `Shown. <!-- POISON -->\n\n${graph}\n\n[//]: # (POISON)` },
    agent: turns([asks('Sure?')], [run('date +%N >> work'), done()]),
  });
  await issue.comment('Earlier. ![POISON](/a.png)');
  await issue.label();
  await issue.reaches('needs-you', /question.*Hidden text was removed: the Issue, from stranger/s);
  await issue.comment('<!-- POISON, and no answer -->');
  await issue.comment('/\u2060control stop', 'echo[bot]');
  expect(await issue.settles()).toMatchObject({ phase: 'needs-you', sessions: 1 });
  await issue.comment('/control tell Told. <!-- POISON -->');
  await issue.reaches('in-review');

  const comments = [{ path: 'work', line: 1, body: 'Inline. <b title="POISON">' }];
  await withPull(issue).review('REQUEST_CHANGES', { body: 'Reviewed. <!-- POISON -->', comments });
  await issue.movesFrom(issue.head());
  const { raw, prompts } = issue.calls.at(-1);
  expect(raw).not.toContain('POISON');
  expect(prompts.join()).toMatch(/Do it\n\nShown\..*Earlier\..*Told\..*Reviewed\..*Inline\./s);
  expect(changesOn(issue)).toEqual([]);
});

test('Markdown that cannot be read in time is refused, and holds up no other Issue', async () => {
  const endless = await start('token', {
    body: `${'['.repeat(30_000)}a${']'.repeat(30_000)}${'`'.repeat(81)}a${'`'.repeat(81)}`,
  });
  const other = await start('token', { by: 'maintainer', body: 'Plain. <!-- a template -->' });
  expect(await other.reaches('in-review')).not.toContain('Hidden text');
  await endless.reaches('needs-you', 'too complex');
  expect(endless.calls).toEqual([]);
});

test("each push for an outsider's Issue waits for a person to approve that commit", async () => {
  const issue = await world.openIssue('Do it', { repo: 'acme/secrets', by: 'stranger', agent: writes('work') });
  await world.github.as('maintainer').edit(issue.repo, issue.number, { body: 'Reworded by a maintainer.' });
  await issue.label();
  const first = await asked(issue);
  expect(changesOn(issue)[0]).toMatch(/ci\.yml uses NPM_TOKEN.*```diff\n.*\+\+\+ b\/work\n/s);

  await issue.comment(`/control approve ${first}`, 'stranger');
  await issue.comment(`/control approve ${first}`, 'echo[bot]');
  await issue.comment('/control retry');
  await issue.comment('/control approve 0000000');
  await issue.reaches('needs-you', 'but the commit that waits to be pushed is');
  await issue.settles();
  expect([branchOf(issue), issue.pulls]).toEqual(['', []]);

  await issue.comment(`/control approve ${first.slice(0, 7)}`, 'colleague');
  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(branchOf(issue)).toBe(first);
  expect((await issue.record()).work.delivery.approved).toBeUndefined();

  await withPull(issue).review('REQUEST_CHANGES', { body: 'Again.' });
  const second = await asked(issue, 2);
  await issue.comment(`/control approve ${first}`);
  expect(await issue.settles()).toMatchObject({ phase: 'needs-you' });
  expect(branchOf(issue)).toBe(first);
  await issue.say(`/control approve ${second}`);
  expect(await issue.movesFrom(first)).toBe(second);
});

test('a merge of the base needs no approval when git alone made it', async () => {
  world.github.protectBranch('acme/moving', { requiredChecks: ['ci'], strict: true });
  const issue = await start('moving');
  const sha = await asked(issue);
  await issue.comment(`/control approve ${sha}`);
  await issue.reaches('in-review');
  await withPull(issue).moveBase('other', 'a\n');
  await issue.movesFrom(sha);
  expect(changesOn(issue)).toHaveLength(1);
});

test("a maintainer's Issue, and a repository that says run, do not wait", async () => {
  for (const issue of [await start('secrets', { by: 'colleague' }), await start('run')])
    await issue.reaches('in-review');
});

test('a workflow of the base counts only where Control would merge by itself', async () => {
  const [auto, manual] = [await start('auto'), await start('manual')];
  await manual.reaches('in-review');
  const sha = await asked(auto);
  expect(changesOn(auto)[0]).toContain('uses NPM_TOKEN when Control merges it');
  expect(branchOf(auto)).toBe('');
  await auto.comment(`/control approve ${sha}`);
  await world.eventually(() => expect(auto.pulls).toHaveLength(1));
});

test("a source's Issue waits, whatever is edited out of it", async () => {
  const { number } = await sender(world, 'alerts', SECRET)({ key: 'disk', title: 'Full', body: 'Ask @a.' });
  const issue = world.adopt('acme/secrets', number, writes('work'));
  await world.github.as('maintainer').edit(issue.repo, number, { body: 'Reworded.' });
  await issue.label();
  await asked(issue);
  expect(changesOn(issue)[0]).toContain('the source alerts');
});

test('a run that 0.1.0 began is filtered and held too', async () => {
  const issue = await start('secrets', { agent: turns([asks('Sure?')], [run('echo 1 > work'), done()]) });
  await issue.reaches('needs-you');
  await world.editRecord(issue, ({ approvals, work }) => {
    delete approvals[0].outsider;
    // A text that the conversation has not had yet.
    Object.assign(work.messages[0], { id: 'task-unfiltered', seen: false });
  });
  await saveMessage(world.store, issue, 'task-unfiltered', 'Do it\n\nStored. <!-- POISON -->');
  await issue.comment('Yes.');
  await asked(issue);
  expect(issue.calls.at(-1).raw).toContain('Stored.');
  expect(issue.calls.at(-1).raw).not.toContain('POISON');
});
