import { useActivities } from '../../activities/rig.ts';
import { asks, done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SHOP } from '../../world/world.ts';

const SNAPSHOTS = String.raw`for name in a b c d; do printf '\033[31m✕ renders %s\033[39m (%s ms)\n' $name $RANDOM; done
echo "run $(cat /proc/sys/kernel/random/uuid)"; exit 1`;
const BY_PATH = `verify:
  - { run: sh check.sh, paths: [total.sh] }
  - run: test -f api/ok
    paths: [api/**]
`;
const BUILT_BY_PATH = `verify:
  - { run: touch built, paths: [src/**] }
  - test -f built && test ! -f src/broken
`;

const world = useActivities({
  repos: {
    [SHOP]: shop(),
    'acme/red': shop('verify: [sh check.sh || true, bash snapshots.sh]\n', { 'snapshots.sh': SNAPSHOTS }),
    'acme/mono': shop(BY_PATH),
    'acme/built': shop(BUILT_BY_PATH),
  },
});
const lastPrompt = (issue) => issue.calls.at(-1).prompts.at(-1);

test('a failure that the base shares gets one repair, with both outputs, and then a person is told', async () => {
  const agent = turns([run(`${FIX}; date +%N > note`), done()]);
  const issues = [
    await world.label('One', { repo: 'acme/red', agent }),
    await world.label('Two', { repo: 'acme/red', agent }),
  ];
  const baseRuns = [];
  for (const issue of issues) {
    const comment = await issue.reaches(
      'needs-you',
      /after 1 repair: .* The base \(\w{7}\) fails it too in the same way/,
    );
    expect(comment).toContain('Sessions: 2 of');
    const [ours, theirs] = lastPrompt(issue).split('## The base fails too');
    for (const output of [ours, theirs]) expect(output).toMatch(/^✕ renders d \(\d+ ms\)$/m);
    expect(lastPrompt(issue)).not.toContain('[31m');
    baseRuns.push(/^run .*/m.exec(theirs)[0]);
  }
  expect(baseRuns[1]).toBe(baseRuns[0]);
});

test('where the base fails by the very bug, repairs go on while the failure changes', async () => {
  const tries = ['echo 4', 'echo 5', 'echo 3'].map((total) => [run(`echo '${total}' > total.sh`), done()]);
  const issue = await world.label('Fix the total', { agent: turns(...tries) });
  expect(await issue.reaches('in-review')).toContain('Sessions: 3 of');
  expect(lastPrompt(issue)).toMatch(/got 5.*The base fails too.*got -1/s);
});

test("the base's result is kept apart for each list of commands that led to it", async () => {
  const label = (edit) =>
    world.label('Edit', { repo: 'acme/built', agent: turns([run(edit), done()], [asks('Why?')]) });
  const unbuilt = await label('echo 1 > README');
  await unbuilt.reaches('needs-you', 'has a question');
  expect(lastPrompt(unbuilt)).toContain('The base fails too');

  const built = await label('mkdir src; touch src/broken');
  await built.reaches('needs-you', 'has a question');
  expect(lastPrompt(built)).toContain('Verification failed');
  expect(lastPrompt(built)).not.toContain('The base fails too');
});

test('an entry with paths runs only for a change that touches them, and the pull request says so', async () => {
  const agent = turns([run(FIX), done()], [run('mkdir api; echo 1 > api/ok'), done()]);
  const issue = await world.label('Fix the total', { repo: 'acme/mono', agent });
  await issue.reaches('in-review');
  expect(issue.pulls[0].body).toMatch(/✅ verify: `sh check.sh` passed\n.*`test -f api\/ok` was skipped/);

  await issue.comment('/control tell Add the API.');
  await world.eventually(() =>
    expect(issue.pulls[0].body).toContain('`sh check.sh` passed\n- ✅ verify: `test -f api/ok` passed'),
  );
});

test('a change for which every entry is skipped counts as unchecked', async () => {
  const issue = await world.label('Write', { repo: 'acme/mono', agent: turns([run('echo 1 > README'), done()]) });
  expect(await issue.reaches('in-review', 'nothing has checked it')).toContain('**Nothing was checked**');
});
