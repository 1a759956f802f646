import { opened, project } from '../world/pulls.ts';
import { done, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const world = useWorld({ repos: { 'acme/shop': project('', { lock: 'start\n' }) } });

test('five Issues that change one lock file get at most one repair each per move of the base', async () => {
  const resolve = [run("grep -v '^[<=>]' lock | sort -u > sorted; mv sorted lock"), done()];
  const names = ['a', 'b', 'c', 'd', 'e'];
  const issues = await Promise.all(
    names.map((name) => opened(world, 'shop', turns([run(`echo ${name} >> lock`), done()], resolve))),
  );

  for (const [moves, issue] of issues.entries()) {
    await world.eventually(async () => {
      expect(issue.git('merge-base', 'main', issue.branch)).toBe(issue.git('rev-parse', 'main'));
      expect(await issue.status()).toMatchObject({ phase: 'in-review', headSha: issue.head() });
    });
    await issue.merge();
    await issue.reaches('done');
    expect((await issue.status()).sessions).toBeLessThanOrEqual(1 + moves);
  }
  expect(issues[0].git('show', 'main:lock').split('\n')).toEqual([...names, 'start']);
  expect(world.github.pulls()).toHaveLength(5);
  expect(world.github.writes().filter(({ forced }) => forced)).toEqual([]);
}, 600_000);
