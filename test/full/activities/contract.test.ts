import { outcomeShow, route } from '../../../operator/operations/contract.ts';
import { useActivities } from '../../activities/rig.ts';
import { finds, isChallenge, says, TERMS, withChallenger } from '../../world/contract.ts';
import { opened, project, withPull } from '../../world/pulls.ts';
import { run, turns } from '../../world/scripts.ts';
import { SHOP } from '../../world/world.ts';

const repository = project('merge: auto\nroute: { paths: [billing] }\n', { 'billing/total': 'wrong\n' });
const world = useActivities({ repos: { [SHOP]: repository } });
// Operations find a repository by its name once it has been polled.
beforeAll(() => world.run('sweep', SHOP));

test('a routine change costs exactly one session, and merges with no plan or approval', async () => {
  const author = turns([
    run('echo new > work'),
    says({ goal: 'Have work', bet: 'People find it', outcome_plan: TERMS }),
  ]);
  const issue = await opened(world, 'shop', withChallenger({ author }));
  const comment = await issue.reaches('done');
  expect(comment).toMatch(/- \*\*Goal:\*\* Have work.*\n- \*\*Bet:\*\* People find it/);
  expect(comment).toContain('Profile: default');
  expect(comment).not.toMatch(/Route|Challenge|Outcome plan|Outcome evidence|Next Bet/);
  expect(await issue.status()).toMatchObject({ route: 'routine', sessions: 1 });
  expect(issue.calls).toHaveLength(2);
  expect(issue.answers()).toEqual([]);
});

test('a material change is challenged, merges on approval of its head, and gets its outcome recorded', async () => {
  const reproduction = { command: 'sh fault.sh', files: ['fault.sh'] };
  const answers = [
    { id: 'finding-1', outcome: 'fixed', reason: 'Added it.' },
    { id: 'finding-2', outcome: 'declined', reason: 'It is meant so.' },
  ];
  const author = turns(
    [
      run("echo right > billing/total; echo 'grep right billing/total' > fault.sh"),
      says({ summary: 'AUTHORS-WORDS', reproduction }),
    ],
    [run('echo note > billing/note'), says({ feedback: answers, outcome_plan: TERMS, next_bet: 'Try refunds' })],
  );
  const challenger = turns([run('git rev-parse HEAD; touch work'), finds('No note', 'Odd name')]);

  // It is challenged once, read-only and afresh by the other agent, and both sides show on the pull request.
  const issue = await world.label('Fix the total', { agent: withChallenger({ author, challenger }) });
  const issues = world.github.issues(SHOP).length;
  await issue.reaches('needs-you', 'the agent declined finding 2');
  const head = withPull(issue).head();
  const challenged = issue.git('rev-parse', `${head}^`);
  const calls = issue.calls.filter(isChallenge);
  expect(calls.map(({ agent }) => agent)).toEqual(['pi', 'pi', 'pi']);
  expect(calls[1].outputs[0]).toContain(challenged);
  expect(calls[1].outputs[0]).toContain('Read-only file system');
  expect(calls[0].raw).not.toContain('AUTHORS-WORDS');

  const [findings, replies] = issue.answers();
  expect(findings).toContain(`Independent challenge of ${challenged}`);
  expect(findings).toContain('**Finding 2: Odd name** (`work:1`)\n\n> Evidence of Odd name');
  expect(replies).toMatch(new RegExp(`finding 1.*fixed in ${head}. Added it.\n.*finding 2.*declined. It is meant so.`));
  expect(issue.written('review.submitted')).toEqual([]);
  expect((await issue.status()).sessions).toBe(4);
  expect(await route.handle(world.ports, { issue: issue.name })).toMatchObject({
    route: 'material',
    reasons: ['It changes billing/note, billing/total (route.paths).'],
  });

  // It merges only on a trusted person's approval of its very head.
  await issue.comment(`/control approve ${head}`, 'triager');
  await issue.comment(`/control approve ${issue.git('rev-parse', `${head}^`)}`);
  await issue.reaches('needs-you', 'but the head is');
  expect(issue.pulls[0].state).toBe('open');
  await issue.say(`/control approve ${head.slice(0, 7)}`);
  const report = await issue.reaches('done');
  expect(report).toMatch(
    /\*\*Delivery receipt\*\*[\s\S]*\*\*Outcome evidence\*\*[\s\S]*\*\*Next Bet\*\*.*\n- Try refunds/,
  );
  expect(report).toContain(`Approvals: colleague (${head.slice(0, 7)})`);
  expect(report).toContain('(drafted by the agent): maintainer decides within 14d');
  expect(report).toMatch(
    /Mechanical prevention: \*\*proven\*\*. sh fault.sh failed with exit code 1 on \w+, and passed/,
  );
  expect(report).toContain('Product outcome: **pending**');

  // Its owner records the outcome after the run has ended, and that opens no Issue.
  await issue.ends();
  await issue.comment('/control outcome product met events=900 From me', 'colleague');
  await issue.reaches('done', "Only the plan's owner, maintainer, records its evidence.");
  await issue.comment('/control outcome product met events=5200 Errors are at 0.04%');
  await issue.reaches('done', /Product outcome: \*\*met\*\*. Recorded by maintainer on .*5,200 eligible events/);
  expect(await outcomeShow.handle(world.ports, { issue: issue.name })).toMatchObject({
    prevention: { state: 'proven' },
    recurrence: { state: 'pending' },
    product: { state: 'met' },
  });
  expect(world.github.issues(SHOP)).toHaveLength(issues);
});
