import { once } from 'es-toolkit';
import { withGraph, writer } from '../../world/graphs.ts';
import { Operator } from '../../world/operator.ts';
import { opened, project, projects } from '../../world/pulls.ts';
import { asks, done, gate, run, turns } from '../../world/scripts.ts';
import { continuesOnNewBranch, expectClean, maintainerOf, SECRET } from '../../world/withdrawals.ts';
import { useWorld } from '../../world/world.ts';

const MANUAL = ['verified', 'people', 'merged-in', 'rebased', 'busy', 'ignored', 'old', 'older', 'moved', 'orphan'];
const world = useWorld({
  repos: {
    ...projects([...MANUAL, 'strict', 'unpushed', 'copied', 'picked', 'pulled']),
    ...projects(['conflict', 'graph'], '', { 'a/list': 'one\n' }),
    ...projects(['last-moment', 'queue'], 'merge: auto\nrequired_checks: [ci]'),
    'acme/deleted': project(),
  },
});
afterAll(() =>
  expect(world.github.writes().filter(({ forced, actor }) => forced && actor === world.login)).toEqual([]),
);

/** A pull request whose work began on the commit that `person.withdraw()` takes off the base. */
async function onLeak(name, agent = undefined) {
  const person = await maintainerOf(world, name);
  await person.leak();
  return { person, issue: await opened(world, name, agent) };
}

/** Runs `act` once, while Control's first requests for which `isDue` holds wait. */
function before(isDue, act) {
  const actOnce = once(act);
  const heal = world.github.intercept(async (request) => {
    if (request.phase !== 'before' || !(await isDue(request))) return;
    await actOnce();
    heal();
  });
}

/** Control is down meanwhile, so it sees only the outcome. */
async function unseen(act) {
  await world.control.stop();
  await act();
  await world.start();
}

describe('unpublished work', () => {
  test('loses what the agent pulled in an earlier turn', async () => {
    const person = await maintainerOf(world, 'pulled');
    const agent = turns(
      [run('echo 1 > work'), asks('One?')],
      [run('git merge origin/main; ls'), asks('Two?')],
      [done()],
    );
    const issue = await world.label('Do it', { repo: 'acme/pulled', agent });
    await issue.reaches('needs-you', 'Sessions: 1 of');
    await person.leak();
    await issue.comment('Pull main.');
    await issue.reaches('needs-you', 'Sessions: 2 of');
    expect(issue.calls.at(-1).outputs.at(-1)).toMatch(/^leak$/m);
    await person.withdraw();
    await issue.comment('Finish.');
    await issue.reaches('in-review');
    expect(issue.changedFiles()).toEqual(['work']);
  });

  test('is replayed and verified again when the force push comes between verification and the push', async () => {
    const person = await maintainerOf(world, 'verified');
    await person.leak();
    const issue = await world.openIssue('Do it', {
      repo: 'acme/verified',
      agent: turns([run('echo 1 > work'), done()]),
    });
    before(
      async ({ route }) => route.startsWith('GET') && (await issue.record())?.work.change.state === 'publishing',
      async () => {
        issue.first = (await issue.record()).work.change.verdict.sha;
        await person.withdraw();
      },
    );
    await issue.label();
    const status = await issue.reaches('in-review', 'Sessions: 1 of');
    expect(issue.first).toMatch(/^\w{40}$/);
    expect(status).toContain(`clean checkout of ${issue.pulls[0].headSha}`);
    expectClean(issue, issue.branch, person);
  });

  async function conflicting(name, path, content, resolve) {
    const person = await maintainerOf(world, name);
    await person.leak(path, content);
    const finishing = gate(done());
    const agent = turns([run(`echo mine >> ${path}; echo 1 > work`), finishing], ...resolve);
    const issue = await world.label('Do it', { repo: `acme/${name}`, agent });
    await finishing.reached;
    await person.withdraw();
    finishing.open();
    return { person, issue };
  }

  test('goes back to its conversation with a conflict, whose markers hold nothing that was withdrawn', async () => {
    const keepBoth = [run("cat a/list; sed -i '/^[<=>]\\{7\\}/d' a/list"), done()];
    const { person, issue } = await conflicting('conflict', 'a/list', `one\n${SECRET}\n`, [keepBoth]);
    await issue.reaches('in-review', 'Sessions: 2 of');
    expect(issue.calls.at(-1).prompts[1]).toContain('These files conflict: a/list.');
    expect(issue.calls.at(-1).outputs[1]).toMatch(/<{7} \w+\nmine\n={7}\n>{7}/);
    expect(issue.git('show', `${issue.branch}:a/list`)).toBe('one\nmine');
    expectClean(issue, issue.branch, person);
  });

  test('loses its edit to a withdrawn file, which a person must accept', async () => {
    const { person, issue } = await conflicting('deleted', 'leak', `${SECRET}\n`, [[done()]]);
    await issue.reaches('needs-you', 'a conflict that has no markers: leak');
    await issue.comment('/control allow leak');
    await issue.reaches('in-review');
    expect(issue.changedFiles()).toEqual(['work']);
    expectClean(issue, issue.branch, person);
  });

  test('is replayed on a base whose whole history was replaced', async () => {
    const person = await maintainerOf(world, 'orphan');
    await person.leak();
    const finishing = gate(done());
    const issue = await world.label('Do it', { repo: 'acme/orphan', agent: turns([run('echo 1 > work'), finishing]) });
    await finishing.reached;
    const root = await person.git('commit-tree', 'HEAD^{tree}', '-m', 'Start again');
    await person.forcePush(root);
    finishing.open();
    await issue.reaches('in-review', 'Sessions: 1 of');
    expect(issue.git('rev-parse', `${issue.branch}^`)).toBe(root);
    expectClean(issue, issue.branch, person);
  });

  test("stays on its branch when only Control's unpushed merge of the base has the commit", async () => {
    const person = await maintainerOf(world, 'unpushed');
    const finishing = gate(done());
    const agent = turns([run('echo 1 > work'), done()], [run('echo 3 > work'), finishing]);
    const issue = await opened(world, 'unpushed', agent);
    const first = issue.head();
    await person.leak();
    const conflicting = await person.commit('work', '2\n');
    await finishing.reached;
    await person.git('fetch');
    await person.git('cherry-pick', conflicting);
    await person.forcePush('HEAD');
    finishing.open();
    const merged = await issue.movesFrom(first);
    expect(issue.git('log', '-1', '--format=%P', merged)).toBe(`${first} ${issue.git('rev-parse', 'main')}`);
    expect(issue.git('show', `${merged}:work`)).toBe('3');
    expect(issue.pulls).toHaveLength(1);
    expectClean(issue, issue.branch, person);
  });

  test('of a graph reaches its integration writer without what was withdrawn', async () => {
    const person = await maintainerOf(world, 'graph');
    await person.leak('a/list', `one\n${SECRET}\n`);
    const finishing = gate(done());
    const issue = await withGraph(
      world,
      [writer('a', { stale_if: ['unrelated/**'] }), writer('b')],
      {
        a: turns([run('echo mine >> a/list'), finishing]),
        integration: turns([run("sed -i '/^[<=>]\\{7\\}/d' a/list"), done()]),
      },
      { repo: 'acme/graph' },
    );
    await finishing.reached;
    await issue.shows({ b: 'passed' });
    await person.withdraw();
    finishing.open();
    await issue.reaches('in-review');
    expect(await issue.sessions()).toEqual({ a: 1, b: 1, integration: 1 });
    expect(['a/list', 'b/work'].map(issue.file)).toEqual(['one\nmine', 'by b']);
    expectClean(issue, issue.branch, person);
  });
});

describe('a published branch', () => {
  test("is no longer ready; only a retry continues, with people's work, the conversation and the budget", async () => {
    const agent = turns([run('echo 1 > work'), done()], [run('ls > seen'), done()]);
    const { person, issue } = await onLeak('people', agent);
    const theirs = await issue.push('theirs', 'Mine\n');
    await issue.reaches('in-review', `ready for a person to review and merge: the checks on ${theirs.slice(0, 7)}`);
    await person.withdraw();
    await issue.reaches('needs-you', 'must not be merged');
    await issue.comment('/control tell List the files.');
    await issue.relabel();
    expect(await issue.settles()).toMatchObject({ phase: 'needs-you', sessions: 1 });
    await issue.push('later', 'Mine too\n');

    const { head } = await continuesOnNewBranch(issue, person);
    await issue.reaches('in-review', 'Sessions: 2 of');
    expect(issue.git('show', `${head}:seen`)).toBe('check.sh\nlater\nok-start.sh\nseen\ntheirs\nwork');
    expect(new Set(issue.calls.map(({ conversation }) => conversation)).size).toBe(1);
    expect(issue.calls.at(-1).prompts[1]).toContain('The base has lost commits');
    await issue.merge();
    await issue.reaches('done');
    expectClean(issue, 'main', person);
  });

  test('takes along the work of a session that was running', async () => {
    const finishing = gate(done());
    const agent = turns([run('echo 1 > work'), done()], [run('echo 2 > more'), finishing]);
    const { person, issue } = await onLeak('busy', agent);
    const first = issue.head();
    await issue.push('theirs', 'Mine\n');
    const theirs = await issue.movesFrom(first);
    await issue.say('/control tell Add more.');
    await finishing.reached;
    await person.withdraw();
    await issue.settles();
    finishing.open();
    const { head } = await continuesOnNewBranch(issue, person);
    expect(issue.head()).toBe(theirs);
    expect(issue.changedFiles(head)).toEqual(['more', 'theirs', 'work']);
    expect(issue.git('log', '-1', '--format=%(trailers)', head)).toMatch(/^Issue: #1\nCo-authored-by: colleague </);
  });

  test("has the commit from Control's merge of the base", async () => {
    world.github.addRuleset('acme/strict', { requiredChecks: ['ci'], strict: true });
    const person = await maintainerOf(world, 'strict');
    const issue = await opened(world, 'strict');
    const first = issue.head();
    await person.leak();
    await issue.movesFrom(first);
    await person.withdraw();
    expect(issue.changedFiles((await continuesOnNewBranch(issue, person)).head)).toEqual(['work']);
  });

  test("has the commit from a person's merge, though Control never saw it on the base", async () => {
    const person = await maintainerOf(world, 'merged-in');
    const issue = await opened(world, 'merged-in');
    await unseen(async () => {
      await person.leak();
      await person.checkOut(issue.branch);
      await person.git('merge', '--no-edit', 'origin/main');
      await person.git('push', 'origin', issue.branch);
      await person.withdraw();
    });
    await world.wake(issue);
    expect(issue.changedFiles((await continuesOnNewBranch(issue, person)).head)).toEqual(['work']);
  });

  test('goes on once a person has rebased it, and is held again when they rebase it onto the commit', async () => {
    const { person, issue } = await onLeak('rebased');
    const first = issue.head();
    await person.withdraw();
    await issue.reaches('needs-you', 'must not be merged');
    await person.checkOut(issue.branch);
    await person.git('rebase', '--onto', 'origin/main', person.leaked);
    await person.forcePush('HEAD', issue.branch);
    await issue.reaches('in-review', await issue.movesFrom(first));
    await person.git('rebase', person.leaked);
    await person.forcePush('HEAD', issue.branch);
    await issue.reaches('needs-you', 'must not be merged');
  });

  test.each([
    ['copied', 'a plain rebase', () => ['rebase', 'origin/main']],
    [
      'picked',
      'a cherry-pick on top of the change',
      (leaked) => ['rebase', '--onto', 'origin/main', leaked, '--exec', `git cherry-pick ${leaked}`],
    ],
  ])('stays held when a person has %s the commit with %s', async (name, _how, command) => {
    const { person, issue } = await onLeak(name);
    await person.withdraw();
    await person.commit('news', '1\n');
    await issue.reaches('needs-you', 'must not be merged');
    await person.checkOut(issue.branch);
    await person.git(...command(person.leaked));
    await person.forcePush('HEAD', issue.branch);
    expect(issue.git('rev-list', issue.branch)).not.toContain(person.leaked);
    expect(await issue.settles()).toMatchObject({ phase: 'needs-you' });
    const { head } = await continuesOnNewBranch(issue, person);
    expect(issue.changedFiles(head)).toEqual(['work']);
    expect(issue.git('log', '-1', '--format=%(trailers)', head)).toBe('Issue: #1');
  });

  test('is not merged when the force push comes while the merge is under way', async () => {
    const { person, issue } = await onLeak('last-moment');
    const isTested = async ({ route }) =>
      route.startsWith('GET') && (await issue.record()).work.delivery.head.mergeResult;
    before(isTested, person.withdraw);
    await issue.postStatus('ci', 'success');
    await issue.reaches('needs-you', 'must not be merged');
    expect(issue.written('pull.merged')).toEqual([]);
  });

  test('leaves the merge queue', async () => {
    world.github.addRuleset('acme/queue', { mergeQueue: true });
    const { person, issue } = await onLeak('queue');
    await issue.postStatus('ci', 'success');
    await issue.reaches('merging', 'is in the merge queue');
    await person.withdraw();
    await issue.reaches('needs-you', 'must not be merged');
    expect(world.github.mergeQueue(issue.repo)).toEqual([]);
  });

  test('that a person merges all the same is not called done', async () => {
    const { person, issue } = await onLeak('ignored');
    await person.withdraw();
    await issue.reaches('needs-you', 'must not be merged');
    await issue.merge();
    await issue.reaches('needs-you', `has brought back ${person.leaked.slice(0, 7)}`);

    const dismiss = () => new Operator(world).post('dismiss', { issue: issue.name });
    await world.eventually(async () => expect((await dismiss()).status).toBe(200));
    await issue.reaches('done', 'A person has dismissed this.');
    expect(issue.labels).not.toContain('control:needs-you');
  });

  test.each([
    ['old', 'before', undefined],
    ['older', 'after', (work, base) => Object.assign(work.delivery.verdict, { policyFrom: base })],
  ])('in an %s record, verified %s the force push, is judged by git', async (name, _when, age) => {
    const { person, issue } = await onLeak(name);
    await unseen(async () => {
      await person.withdraw();
      await world.editRecord(issue, ({ work }) => {
        delete work.baseHistory;
        age?.(work, issue.git('rev-parse', 'main'));
      });
    });
    await world.wake(issue);
    await continuesOnNewBranch(issue, person);
  });

  test("stays ready when the base moves on, is renamed or changed, loses a commit that it lacks, or a person's branch is merged in", async () => {
    const person = await maintainerOf(world, 'moved');
    const maintainer = world.github.as('maintainer');
    await maintainer.createBranch('acme/moved', 'release');
    await maintainer.createBranch('acme/moved', 'side');
    await person.commit('news', '1\n');
    const issue = await opened(world, 'moved');
    const first = issue.head();
    await person.commit('side', '1\n', 'side');
    await person.checkOut(issue.branch);
    await person.git('merge', '--no-edit', 'origin/side');
    await person.git('push', 'origin', issue.branch);
    await issue.reaches('in-review', await issue.movesFrom(first));

    for (const change of [
      () => person.leak(),
      () => person.withdraw(),
      () => maintainer.request('PATCH', `/repos/acme/moved/pulls/${issue.pull}`, { base: 'release' }),
      () => maintainer.request('PATCH', `/repos/acme/moved/pulls/${issue.pull}`, { base: 'main' }),
      () => maintainer.request('POST', '/repos/acme/moved/branches/main/rename', { new_name: 'trunk' }),
    ]) {
      await change();
      expect(await issue.settles()).toMatchObject({ reason: expect.stringContaining('is ready for a person') });
    }
    expect(issue.pulls).toMatchObject([{ base: 'trunk' }]);
  });
});
