import { HOUR, SETTINGS } from './issue-fixture.ts';
import { check, HEAD, mergeable, OTHER } from './pull-fixture.ts';

const { checks_grace: GRACE, checks_deadline: DEADLINE } = SETTINGS.pull_requests;
const WEEK = 7 * 24 * HOUR;

function assessAfter(issue, ms) {
  issue.now += ms;
  return issue.assess();
}

test.each([
  ['unknown mergeability', ({ pull }) => (pull.mergeable = null), /has not worked out .* Push to its branch/],
  ['GraphQL that shows another head', ({ about }) => (about.gate.headSha = OTHER), /has not worked out/],
  ['a block', ({ pull }) => (pull.mergeState = 'blocked'), /as blocked.* No rule of main .* ask an admin/],
  ['a new state', ({ pull }) => (pull.mergeState = 'novel'), /as novel/],
  ['a red base', ({ about }) => about.base.checks.push(check('e2e', 'failed')), /main is red: e2e. Mend main/],
  ['a late check', ({ about }) => about.head.checks.push(check('e2e', 'running')), /Not finished: e2e/],
])('the wait for %s has the whole deadline, even a week after the push', (_wait, begin, cause) => {
  const issue = mergeable();
  issue.assess();
  begin(issue);
  expect(assessAfter(issue, WEEK)).toMatchObject({ phase: 'in-review', step: { forMs: DEADLINE } });
  expect(assessAfter(issue, DEADLINE - 1)).toMatchObject({ phase: 'in-review', step: { forMs: 1 } });
  expect(assessAfter(issue, 1)).toMatchObject({ phase: 'needs-you', reason: expect.stringMatching(cause) });
  expect(issue.assess([{ name: 'retry' }])).toMatchObject({ phase: 'in-review', step: { forMs: DEADLINE } });
});

test("a block's time counts from the last approval, and a push to the base does not start it again", () => {
  const issue = mergeable();
  const { pull, about } = issue;
  const approval = about.opinions.pop();
  pull.mergeState = 'blocked';
  issue.assess();
  expect(assessAfter(issue, WEEK)).toMatchObject({ phase: 'in-review', reason: expect.stringMatching(/write access/) });
  about.opinions.push(approval);
  expect(issue.assess().step.forMs).toBe(DEADLINE);

  Object.assign(pull, { mergeable: null, mergeState: 'unknown' });
  assessAfter(issue, DEADLINE / 2);
  Object.assign(pull, { mergeable: true, mergeState: 'blocked' });
  expect(assessAfter(issue, DEADLINE / 2).phase).toBe('needs-you');
});

test('a pull request that never shows what Control published needs a person', () => {
  const issue = mergeable();
  issue.work.change = { state: 'none' };
  issue.work.delivery.verdict.sha = OTHER;
  const cause = expect.stringContaining('GitHub shows aaaaaaa as its head, and Control published ccccccc');
  expect(issue.assess()).toMatchObject({ phase: 'in-review', reason: cause, step: { polls: true } });
  expect(assessAfter(issue, DEADLINE)).toMatchObject({ phase: 'needs-you', reason: cause });
});

describe('workflows for pull_request get their time', () => {
  function openedAWeekLate() {
    const issue = mergeable();
    const { head, pull } = issue.work.delivery;
    issue.work.delivery = { state: 'pushed', head };
    issue.work.change.state = 'publishing';
    issue.now += WEEK;
    issue.apply('published', { sha: HEAD, pull });
    return issue;
  }

  test.each([
    ['merge', 'auto', /^Merging/],
    ['be ready', 'manual', /is ready/],
  ])('before it may %s on the checks of a push long ago', (_next, merge, next) => {
    const issue = openedAWeekLate();
    issue.about.policy.merge = merge;
    expect(issue.assess().step).toEqual({ name: 'wait', forMs: GRACE });
    expect(assessAfter(issue, GRACE).reason).toMatch(next);
  });

  test('before a missing check is overdue', () => {
    const issue = openedAWeekLate();
    issue.about.head.checks = [];
    expect(issue.assess()).toMatchObject({ phase: 'in-review', step: { forMs: DEADLINE } });
  });

  test('when it is reopened', () => {
    const issue = mergeable();
    issue.work.delivery.state = 'closed';
    expect(assessAfter(issue, WEEK).step).toEqual({ name: 'wait', forMs: GRACE });
  });

  test('when a draft is marked ready', () => {
    const issue = mergeable();
    issue.pull.draft = true;
    expect(issue.assess().reason).toContain('write access can mark it ready');
    issue.pull.draft = false;
    expect(assessAfter(issue, WEEK).step).toEqual({ name: 'wait', forMs: GRACE });
    expect(assessAfter(issue, GRACE).step.name).toBe('merge');
  });
});
