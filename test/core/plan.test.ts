import { COORDINATOR_RESULT } from '../../config/agent-result.ts';
import { policySchema } from '../../config/policy.ts';
import { isReadOnly } from '../../core/features.ts';
import { chooseBase } from '../../core/issue/base.ts';
import { newRecord, newWork } from '../../core/issue/record.ts';
import { isPlanChallenged, policyWantsPlan } from '../../core/plan/policy.ts';
import { ISSUE, Issue, labelled } from './issue-fixture.ts';

const TEXT = { title: 'Add it', body: '', digest: 'digest', outsider: null };

function started(...labels) {
  const issue = new Issue(newRecord(ISSUE), {
    ...labelled(),
    defaultBranch: 'main',
    labels,
    vouchedLabels: labels,
    text: TEXT,
  });
  issue.say = (id, body, more) => {
    issue.snapshot.comments.push({ id, body, by: 'colleague', at: '2026-01-01T00:10:00Z', trusted: true, ...more });
    return issue.assess();
  };
  issue.drafts = (paths = ['src/**']) => {
    const attempt = issue.startAttempt();
    issue.apply('plan-drafted', { attempt, paths, seen: issue.work.messages.map(({ id }) => id) });
    return (comment) => issue.apply('plan-posted', { result: attempt.number, comment });
  };
  issue.assess();
  return issue;
}

function proposed() {
  const issue = started('plan-first');
  issue.drafts()(10);
  return issue;
}

test("a person's approval opens the session that may write", () => {
  const issue = proposed();
  expect(issue.assess()).toMatchObject({
    phase: 'needs-you',
    reason: expect.stringContaining('/control approve plan'),
  });
  expect(issue.say(11, '/control approve plan').step.name).toBe('session');
  expect(issue.work.plan).toMatchObject({ state: 'approved', by: 'colleague', paths: ['src/**'] });
  expect(isReadOnly(issue.work)).toBe(false);
});

test.each([
  ['a reply', (issue) => issue.say(11, 'Yes, go ahead')],
  ['a remark', (issue) => issue.say(11, 'LGTM')],
  ['tell', (issue) => issue.say(11, '/control tell I approve')],
  ['retry', (issue) => issue.say(11, '/control retry')],
  ["an operator's retry", (issue) => issue.assess([{ name: 'stop' }, { name: 'retry' }])],
  ["a bot's approval", (issue) => issue.say(11, '/control approve plan', { bot: true })],
  ["an outsider's approval", (issue) => issue.say(11, '/control approve plan', { trusted: false })],
  ['an approval from before the plan', (issue) => issue.say(9, '/control approve plan')],
  [
    'an approval while it is revised',
    (issue) => [issue.say(11, 'Use a table'), issue.say(12, '/control approve plan')],
  ],
  ['removing the label plan-first', (issue) => issue.assess([], { ...issue.snapshot, labels: [], vouchedLabels: [] })],
  [
    'the label again',
    (issue) => issue.assess([], { ...issue.snapshot, labelings: [{ ...issue.snapshot.labelings[0], eventId: 2 }] }),
  ],
])('%s does not lift the wait', (_, act) => {
  const issue = proposed();
  act(issue);
  expect(issue.work.plan.state).toBe('proposed');
  expect(isReadOnly(issue.work)).toBe(true);
});

test('an approval is of one version, even one that the record does not know to be posted yet', () => {
  const issue = proposed();
  issue.say(11, 'Use a table');
  const post = issue.drafts(['db/**']);
  expect(issue.say(12, '/control approve plan').step.name).toBe('postPlan');
  issue.say(14, '/control approve plan', { by: 'maintainer' });
  post(13);
  issue.assess();
  expect(issue.record.toAcknowledge).toMatchObject([
    { reply: expect.stringContaining('Version 2 of the plan was posted after') },
    { reaction: 'eyes' },
  ]);
  expect(issue.work.plan).toMatchObject({ state: 'approved', version: 2, by: 'maintainer', paths: ['db/**'] });
});

test('a label that comes late replaces the session that may write', () => {
  const issue = started();
  const writing = issue.startAttempt();
  issue.assess([], { ...issue.snapshot, vouchedLabels: ['Plan-First'] });
  expect(isReadOnly(issue.work)).toBe(true);
  expect(issue.endSession(writing, { kind: 'changed', candidate: { sha: 'a', parents: ['b'], result: 1 } })).toBe(
    false,
  );
});

test("an Issue's graph waits for the plan", () => {
  const issue = started('plan-first');
  issue.work.unreadGraph = 'task';
  expect(issue.assess().step.name).toBe('session');
  issue.drafts()(10);
  expect(issue.say(11, '/control approve plan').step.name).toBe('plan');
});

test.each([
  [{}, ['material'], false],
  [{ plan: 'material' }, [], false],
  [{ plan: 'material' }, ['Material'], true],
  [{ plan: 'always' }, [], true],
])('the policy %j with the labels %j wants a plan: %s', (policy, labels, expected) => {
  expect(policyWantsPlan({ ...newWork(1, 1), labels }, policySchema.parse(policy))).toBe(expected);
});

test.each([
  [{}, [], ['src/a.js'], false],
  [{}, ['material'], ['src/a.js'], true],
  [{ challenge: 'never' }, ['material'], ['src/a.js'], false],
  [{ route: { paths: ['src/auth/**'] } }, [], ['src/**'], true],
  [{ route: { paths: ['src/auth/**'] } }, [], [], true],
  [{ route: { max_files: 1 } }, [], ['a', 'b'], true],
])('under %j, a plan with the labels %j and the paths %j is challenged: %s', (policy, labels, paths, expected) => {
  expect(isPlanChallenged({ labels }, paths, policySchema.parse(policy))).toBe(expected);
});

test.each(['../x', '!src', 'a|**', 'src\u200b/**', 'a\nb'])('a plan with the path %j is refused', (path) => {
  expect(COORDINATOR_RESULT.parse({ status: 'plan', paths: [path] })).toEqual({
    problem: expect.stringContaining("its plan's path"),
  });
});

test.each([
  [['main'], { name: undefined }],
  [['release/1'], { name: 'release/1' }],
  [['release/2'], { refused: expect.stringContaining('The choices are: main, release/1.') }],
  [[''], { refused: expect.stringContaining('The choices are') }],
  [['main', 'release/1'], { refused: expect.stringContaining('more than one') }],
])('the base labels %j give %j', (named, choice) => {
  expect(chooseBase(named, { defaultBranch: 'main', allowed: ['release/1'], patterns: ['release/*'] })).toEqual(choice);
});

test('a base label that comes after the trigger label holds the work, and a new label starts afresh on it', () => {
  const issue = started();
  issue.apply('spent', { attempt: issue.startAttempt(), agent: 'codex', spent: { tokens: 1, ms: 1 } });
  issue.snapshot.vouchedLabels = ['base:release/1'];
  expect(issue.assess()).toMatchObject({
    phase: 'needs-you',
    reason: expect.stringContaining('base label has changed'),
  });
  Object.assign(issue.snapshot, {
    base: { name: 'release/1' },
    labelings: [{ ...issue.snapshot.labelings[0], eventId: 2 }],
  });
  expect(issue.assess().step.name).toBe('session');
  expect(issue.work).toMatchObject({ base: 'release/1', round: 2 });
});

test('a reply revises a plan that the record does not know to be posted yet', () => {
  const issue = started('plan-first');
  issue.drafts();
  expect(issue.say(11, 'Use a table').step.name).toBe('session');
});

test('a new text ends the session that writes, and asks for a new plan', () => {
  const issue = proposed();
  issue.say(11, '/control approve plan');
  const writing = issue.startAttempt();
  issue.assess([], {
    ...issue.snapshot,
    text: { ...TEXT, digest: 'new' },
    labelings: [{ ...issue.snapshot.labelings[0], eventId: 2 }],
  });
  expect([isReadOnly(issue.work), issue.apply('answer-given', { attempt: writing, seen: [] })]).toEqual([true, false]);
});
