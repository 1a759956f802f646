import { readIntent } from '../../config/intent.ts';
import { parseOutcomePlan } from '../../config/outcome-plan.ts';
import { chooseChallenger } from '../../core/contract/challenge.ts';
import { emptyOutcome } from '../../core/contract/outcome.ts';
import { commandOutcome, parseOutcomeCommand } from '../../core/contract/outcome-commands.ts';
import { outcomes } from '../../core/contract/outcome-feature.ts';
import { readOutcome } from '../../core/contract/reading.ts';
import { projectRoute } from '../../core/contract/route.ts';
import { decide } from '../../core/decide.ts';
import { HEAD, mergeable, OTHER } from './pull-fixture.ts';

const rules = { labels: ['material', 'risky'], paths: ['billing'], max_files: 3, max_lines: 100 };
const small = { files: 3, lines: 100, materialPaths: [] };

test.each([
  [['bug'], small, rules, 'routine', 'It changes 100 lines in 3 files'],
  [['Risky'], small, rules, 'material', 'route.labels'],
  [[], { ...small, materialPaths: ['billing/a'] }, rules, 'material', 'route.paths'],
  [[], { ...small, files: 4 }, rules, 'material', 'route.max_files'],
  [[], { ...small, lines: 101 }, rules, 'material', 'route.max_lines'],
  [undefined, small, rules, 'material', 'The labels could not be read'],
  [[], undefined, rules, 'material', 'The change could not be read'],
  [[], small, undefined, 'material', 'rules could not be read'],
])('the route of %j and %j', (labels, change, given, name, reason) => {
  expect(projectRoute(labels, change, given)).toEqual({ name, reasons: [expect.stringContaining(reason)] });
});

test('the order of the facts changes neither route nor reasons', () => {
  const route = (order) =>
    projectRoute(order(['risky', 'material']), { ...small, materialPaths: order(['b', 'a']) }, rules);
  expect(route((list) => list)).toEqual(route((list) => list.toReversed()));
});

test.each([
  [{ a: 'one', b: 'one', c: 'two' }, 'c'],
  [{ a: 'one', b: 'one' }, 'b'],
  [{ a: 'one' }, 'a'],
])('among %j, the challenger of a is %s', (models, expected) => {
  const agents = Object.fromEntries(Object.entries(models).map(([name, model]) => [name, { model }]));
  expect(chooseChallenger('a', agents)).toBe(expected);
});

const terms = { owner: 'owner', window: 1000, success: 'Good', failure: 'Bad', if_unavailable: 'Revert' };
const planned = (plan = { version: 2, terms }) => ({ ...emptyOutcome(1), plans: [plan] });

describe('a material change that is otherwise ready', () => {
  const stepWith = (change) => {
    const { snapshot, record, settings, now } = mergeable();
    Object.assign(record.work, { route: { name: 'material', reasons: [] }, challenge: { findings: 0 } });
    record.outcomes = [planned()];
    snapshot.about.rules.approvals = 0;
    snapshot.about.gate.reviewDecision = null;
    change(record, snapshot.about);
    return decide(snapshot, record, settings, now).step.name;
  };
  const approves = (more) => (_record, about) =>
    about.opinions.push({ by: 'x', approves: true, bot: false, sha: HEAD, ...more });
  const approvedAnd = (change) => (record, about) => [approves()(record, about), change(record)];

  test.each([
    ['nobody', () => {}, 'wait'],
    ['a bot', approves({ bot: true }), 'wait'],
    ['a person, of an older head', approves({ sha: OTHER }), 'wait'],
    ['a person', approves(), 'merge'],
    ['a comment', ({ work }) => Object.assign(work.delivery, { approved: { by: 'x', sha: HEAD } }), 'merge'],
    [
      'a comment on an older head',
      ({ work }) => Object.assign(work.delivery, { approved: { by: 'x', sha: OTHER } }),
      'wait',
    ],
    ['a person, with no plan', approvedAnd((record) => record.outcomes.pop()), 'wait'],
    ['a person, with no challenge', approvedAnd(({ work }) => delete work.challenge), 'challenge'],
    ['nobody, with no route known', ({ work }) => delete work.route, 'wait'],
  ])('approved by %s', (_name, change, step) => {
    expect(stepWith((record, about) => change(record, Object.assign(about, { opinions: [] })))).toBe(step);
  });
});

describe('outcome evidence', () => {
  const delivered = { at: new Date(0).toISOString(), headSha: HEAD };
  function after(commands, plan) {
    const record = { work: { round: 1 }, outcomes: [{ ...planned(plan), delivered }] };
    const speaker = { id: 'id', by: 'Owner', at: delivered.at };
    const refusals = commands.map((text) => commandOutcome(record, parseOutcomeCommand(text), speaker));
    const statesAt = (now) => {
      const { recurrence, product, action } = readOutcome(record.outcomes[0], now);
      return [recurrence.state, product.state, action];
    };
    return { record, refusals, open: statesAt(999), closed: statesAt(1000) };
  }

  test('is pending, and unavailable once the window has closed', () => {
    expect(after([])).toMatchObject({
      open: ['pending', 'pending', null],
      closed: ['unavailable', 'unavailable', 'Revert'],
    });
  });

  test('of one class says nothing of another', () => {
    expect(after(['product met events=9']).closed).toEqual(['unavailable', 'met', 'Revert']);
    expect(after(['recurrence not-recurred events=9']).open).toEqual(['not-recurred', 'pending', null]);
    const prevention = { command: 'test', baseSha: OTHER, headSha: HEAD, proven: true };
    expect(readOutcome({ ...planned(), delivered, prevention }, 0)).toMatchObject({
      prevention: { state: 'proven' },
      recurrence: { state: 'pending' },
    });
    const ofOtherHead = { ...prevention, headSha: OTHER };
    expect(readOutcome({ ...planned(), delivered, prevention: ofOtherHead }, 0).prevention.state).toBe('not-proven');
  });

  test('with no eligible events is no success, and hides no failure', () => {
    expect(after(['product met events=0', 'recurrence recurred', 'recurrence not-recurred events=0']).closed).toEqual([
      'recurred',
      'unavailable',
      'Revert',
    ]);
    expect(after(['product met', 'product recurred']).refusals).toEqual([
      expect.stringContaining('how many eligible events'),
      'The result for product is met or missed.',
    ]);
  });

  test('under a version 1 plan has no window, and the plan stays as written', () => {
    const text = 'version: 1\nwindow: whenever\n';
    const { value } = parseOutcomePlan('plan', text);
    expect(value).toEqual({ version: 1, text });
    expect(after([], value).closed).toEqual(['pending', 'pending', null]);
  });

  test('for other criteria is no evidence, and a later success does not hide a failure', () => {
    const { record } = after(['product met events=9', 'recurrence recurred', 'recurrence not-recurred events=1']);
    const revise = (more) =>
      commandOutcome(
        record,
        { name: 'revise', plan: { value: { version: 2, terms: { ...terms, ...more } } } },
        { by: 'b' },
      );
    revise({ window: 5000 });
    expect(readOutcome(record.outcomes[0], 0).product.state).toBe('met');
    revise({ success: 'Revenue doubles' });
    expect(readOutcome(record.outcomes[0], 0)).toMatchObject({
      product: { state: 'pending' },
      recurrence: { state: 'not-recurred', detail: expect.stringContaining('had recorded: recurred') },
    });
  });

  test('is refused before the merge', () => {
    const record = { work: { round: 1 }, outcomes: [planned()] };
    expect(commandOutcome(record, parseOutcomeCommand('product missed'), { by: 'owner' })).toContain(
      'once the pull request is merged',
    );
  });
});

test('findings that were not answered when the work expired call for a new challenge', () => {
  const challengeAfter = (answer) => {
    const issue = mergeable();
    const { work } = issue;
    work.challenge = { findings: 1 };
    work.messages.push({ id: 'finding-1', kind: 'feedback', answer });
    issue.record.run.state = 'stopped';
    issue.apply('files-expired');
    return issue.work.challenge;
  };
  expect(challengeAfter(undefined)).toBeUndefined();
  expect(challengeAfter({ told: true })).toMatchObject({ findings: 1 });
});

test.each(['14d', '14 days', '2 weeks'])('a drafted window of %s is taken', (window) => {
  expect(readIntent({ outcome_plan: { ...terms, window } }).draft.window).toBe(14 * 86_400_000);
});

test("a revision outlives a relabel, unless the Issue's block has changed", () => {
  const record = { work: { round: 1 }, outcomes: [] };
  const label = (window) =>
    outcomes.onApproved(record, {
      text: { plan: { value: { version: 2, terms: { ...terms, window } } } },
      labeling: { by: 'a', at: '' },
    });
  label(1);
  commandOutcome(
    record,
    { name: 'revise', plan: { value: { version: 2, terms: { ...terms, window: 2 } } } },
    { by: 'b' },
  );
  label(1);
  label(3);
  expect(record.outcomes[0].plans.map((plan) => plan.terms.window)).toEqual([1, 2, 3]);
});
