import { opened, project, projects } from '../../world/pulls.ts';
import { done, gate, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: { ...projects(['people', 'strict']), 'acme/conflict': project('', { shared: 'base\n', logo: 'base\0' }) },
});
afterAll(() => expect(world.github.writes().filter(({ forced }) => forced)).toEqual([]));

test("a person's commit is verified; one that fails is repaired on top, and is kept", async () => {
  const issue = await opened(
    world,
    'people',
    turns([run('echo 1 > work'), done()], [run('sed -i s/false/true/ ok-theirs.sh'), done()]),
  );
  const theirs = await issue.push('ok-theirs.sh', 'false\n');
  const repaired = await issue.movesFrom(theirs);
  expect(issue.git('rev-parse', `${repaired}^`)).toBe(theirs);
  expect(issue.calls.at(-1).prompts[1]).toMatch(/A person has pushed[\s\S]*Verification failed/);
  expect(issue.changedFiles()).toEqual(['ok-theirs.sh', 'work']);
});

test('a commit pushed while the agent works is kept, and the work goes on top of it with no further session', async () => {
  const finishing = gate(done());
  const issue = await opened(
    world,
    'people',
    turns([run('echo 1 > work'), done()], [run('echo 2 > work'), finishing], [run('cat theirs > copy'), done()]),
  );
  await issue.say('/control tell Make it 2.');
  await finishing.reached;
  const theirs = await issue.push('theirs', 'Mine\n');
  finishing.open();
  const second = await issue.movesFrom(theirs);
  expect(issue.git('log', '-1', '--format=%P', second)).toBe(theirs);
  expect(await issue.reaches('in-review', second)).toContain('Sessions: 2 of');

  await issue.say('/control tell Copy it.');
  const third = await issue.movesFrom(second);
  expect(['work', 'copy'].map((file) => issue.git('show', `${third}:${file}`))).toEqual(['2', 'Mine']);
});

test('a base that must be merged in gets a verified merge commit, whatever it changed in protected paths', async () => {
  world.github.addRuleset('acme/strict', { requiredChecks: ['ci'], strict: true });
  const issue = await opened(world, 'strict');
  const first = issue.head();
  const base = await issue.moveBase('.github/control.yaml', 'verify: [test -f work]\n');
  const merged = await issue.movesFrom(first);
  expect(issue.git('log', '-1', '--format=%P', merged)).toBe(`${first} ${base}`);
  expect(await issue.reaches('in-review', merged)).toMatch(/✅ verify: `test -f work`[\s\S]*Sessions: 1 of/);
});

test('a conflict goes to the same conversation, and markers that are left never reach the branch', async () => {
  const agent = turns(
    [run('echo ours > shared'), done()],
    [run('cat shared'), done('Resolved.')],
    [run('echo both > shared'), done()],
  );
  const issue = await opened(world, 'conflict', agent);
  const first = issue.head();
  const base = await issue.moveBase('shared', 'theirs\n');
  const merged = await issue.movesFrom(first);

  const { prompts, outputs } = issue.calls.at(-1);
  expect(prompts[1]).toContain('These files conflict: shared.');
  expect(outputs[1]).toMatch(/<{7} \w+\nours\n={7}\ntheirs/);
  expect(prompts[2]).toContain('Conflict markers are left in:\nshared');
  expect(issue.git('log', '-1', '--format=%P', merged)).toBe(`${first} ${base}`);
  expect(issue.git('show', `${merged}:shared`)).toBe('both');
});

test('a conflict with no markers is published only once a person has allowed it, from a review too', async () => {
  const issue = await opened(world, 'conflict', turns([run("printf 'ours\\0' > logo"), done()], [done()]));
  const first = issue.head();
  await issue.moveBase('logo', 'theirs\0');
  await issue.reaches('needs-you', 'a conflict that has no markers: logo');
  expect(issue.calls.at(-1).prompts[1]).toContain('These have no markers');
  await issue.review('COMMENT', { body: '/control allow logo' });
  expect(await issue.reaches('in-review', await issue.movesFrom(first))).toContain('Sessions: 2 of');
});
