import { globSync, readFileSync } from 'node:fs';
import { matcher } from '../../adapters/git/changes.ts';
import { actionsFor } from '../../core/issue/actions.ts';
import { keptMessagesOf } from '../../core/issue/participants.ts';
import { newRecord } from '../../core/issue/record.ts';
import { waitsForPerson } from '../../core/messages.ts';
import { NEED_NAMES } from '../../core/needs.ts';
import { whatUnblocks } from '../../core/wording/next-steps.ts';
import { forThisPage } from '../../operator/dashboard/advice.js';
import { activeRecord, ISSUE, Issue, labelled, SETTINGS } from './issue-fixture.ts';

const SHA = 'a'.repeat(40);
const candidate = { sha: SHA, parents: ['b'.repeat(40)], result: 1 };
const offered = (issue, isOpen = true) => {
  const status = issue.assess();
  return actionsFor(issue.record, { ...status, isOpen }, issue.settings);
};
const names = (...given) => offered(...given).map(({ name }) => name);
const blocked = (blocker, more) => new Issue(activeRecord({ blocker: { reason: 'Why.', ...blocker }, ...more }));

function started(...labels) {
  const text = { title: 'Add it', body: '', digest: 'digest', outsider: null };
  const issue = new Issue(newRecord(ISSUE), {
    ...labelled(),
    defaultBranch: 'main',
    labels,
    vouchedLabels: labels,
    text,
  });
  issue.assess();
  return issue;
}

function proposePlan(issue) {
  const attempt = issue.startAttempt();
  issue.apply('plan-drafted', { attempt, paths: [], seen: issue.work.messages.map(({ id }) => id) });
  issue.apply('plan-posted', { result: attempt.number, comment: 10 });
}

test('the actions follow a run from its start, through a stop, to the loss of its label', () => {
  const issue = started();
  expect(names(issue)).toEqual(['tell', 'stop']);
  issue.assess([{ name: 'stop' }]);
  expect(names(issue)).toEqual(['tell', 'retry']);
  issue.snapshot = { ...issue.snapshot, labels: [], labelings: [] };
  expect(names(issue)).toEqual(['run']);
  issue.snapshot.open = false;
  expect(names(issue, false)).toEqual([]);
});

test('a question is answered', () => {
  expect(offered(blocked({ kind: 'question', result: 1 }))[0]).toEqual({ name: 'tell', isAnswer: true });
});

test('a retry is offered only once the budget would allow it', () => {
  const issue = blocked({ kind: 'budget' });
  const attempts = { 1: { tokens: 10, ms: 1, usd: 30 } };
  Object.assign(issue.record, {
    lastSession: 1,
    spend: [{ session: 1, role: { kind: 'coordinator' }, agent: 'codex', attempts }],
  });
  expect(names(issue)).not.toContain('retry');
  issue.settings = { ...issue.settings, budget: { ...issue.settings.budget, usd_per_issue: 50 } };
  expect(names(issue)).toContain('retry');
});

test('an approval by the API counts only for the version of the plan that it names', () => {
  const issue = started('plan-first');
  proposePlan(issue);
  const [first] = offered(issue);
  expect(first).toEqual({ name: 'approve', what: 'plan', subject: 'plan', revision: 1 });
  expect(names(issue)).not.toContain('retry');

  issue.assess([{ name: 'tell' }]);
  expect(names(issue)).not.toContain('approve');
  proposePlan(issue);
  expect(issue.assess([{ ...first, version: 1 }])).toMatchObject({ need: 'plan' });
  expect(issue.work.note).toContain('Version 2 of the plan was posted after that approval');

  expect(offered(issue)[0].revision).toBe(2);
  expect(issue.assess([{ ...first, version: 2 }]).step.name).toBe('session');
  expect(issue.work).toMatchObject({ plan: { state: 'approved', version: 2, by: 'operator' }, note: undefined });
});

test('an approval by the API lets the commit that waits be pushed', () => {
  const change = { state: 'verified', candidate, verdict: { sha: SHA, passed: true, checks: [] } };
  const issue = blocked({ kind: 'outsider' }, { change, pushApproval: { sha: SHA } });
  expect(names(issue)).toEqual(['approve', 'tell', 'stop']);
  expect(issue.assess([offered(issue)[0]]).step).toEqual({ name: 'publish', sha: SHA });
});

test.each([
  '.github/**',
  '*',
  '!x',
  '.github/{a,b}',
  '.github/[a-z]',
  'app/(admin)/+(a|b)',
  '.github/a\\',
  '"a"',
  'a?',
])('allowing the file %s allows no other', (path) => {
  const issue = blocked({ kind: 'protected', paths: [path] }, { change: { state: 'verifying', candidate } });
  const [action] = offered(issue);
  expect(issue.assess([{ name: 'allow', subject: action.path }]).step.name).toBe('verify');
  const isAllowed = matcher(issue.work.allowedPaths.map((allowed) => allowed.path));
  expect([path, '.github/a', 'app/admin/a', 'a', 'ab'].filter(isAllowed)).toEqual([path]);
});

test('a path can be allowed when the record names none', () => {
  expect(offered(blocked({ kind: 'protected', paths: [] }))[0]).toEqual({ name: 'allow' });
});

test('a head that was approved before its findings can be approved again, and no retry stands in', () => {
  const delivery = { state: 'open', head: { sha: SHA }, approved: { sha: SHA } };
  const standing = { phase: 'needs-you', need: 'findings', isOpen: true };
  expect(actionsFor(activeRecord({ delivery }), standing, SETTINGS).map(({ name }) => name)).toEqual([
    'approve',
    'tell',
    'stop',
  ]);
});

test('a message is kept until the agent has it, and one that comes twice is taken once', () => {
  const issue = started();
  const attempt = issue.startAttempt();
  const tell = { id: 'signal-key', name: 'tell' };
  issue.assess([tell, tell]);
  issue.assess([tell]);
  expect(keptMessagesOf(issue.record).length).toBe(1);
  issue.apply('messages-delivered', { attempt, ids: [tell.id] });
  expect(keptMessagesOf(issue.record).length).toBe(0);
  // A crash may lose it from the conversation, so it is still owed a finished session.
  expect(issue.work.messages.at(-1)).toMatchObject({ id: tell.id, seen: false });
});

test('a merge that is not on the base needs a person until one dismisses that', () => {
  const receipt = { pullRequest: 2, onBase: false, baseBranch: 'main', mergeChecks: { outcome: 'none' } };
  const run = { ...activeRecord().run, state: 'finished', cause: 'merged', reason: 'Merged.' };
  const merged = activeRecord({ delivery: { state: 'merged', pull: { number: 2 } } });
  const issue = new Issue({ ...merged, run, receipts: [receipt] }, { ...labelled(), open: false });
  expect(offered(issue, false)).toEqual([{ name: 'dismiss' }]);
  const decision = issue.assess([{ name: 'dismiss', subject: 'after-merge' }]);
  expect(decision).toMatchObject({ phase: 'done', reason: expect.stringContaining('is not on main') });
  expect(waitsForPerson(decision)).toBe(false);
  expect(offered(issue, false)).toEqual([]);
});

test('the inbox has what is in review for a person, and nothing that a person has stopped', () => {
  expect(waitsForPerson({ phase: 'in-review', need: 'merge' })).toBe(true);
  expect(waitsForPerson({ phase: 'in-review' })).toBe(false);
  expect(waitsForPerson({ phase: 'stopped', need: 'merge' })).toBe(false);
});

test("the dashboard's advice names its own controls, and no comment", () => {
  const causes = ['command', 'unlabelled', 'closed', 'terminated', 'expired', 'pull-closed', 'refused'];
  const kinds = NEED_NAMES.slice(0, NEED_NAMES.indexOf('withdrawn') + 1);
  const advice = [
    ...kinds.map((kind) =>
      whatUnblocks(activeRecord({ blocker: { kind }, change: { candidate } }), { phase: 'needs-you' }),
    ),
    ...causes.map((cause) => whatUnblocks({ ...activeRecord(), run: { cause } }, { phase: 'stopped' })),
  ].map(forThisPage);
  expect(advice.filter((text) => /comment|\/control\b(?!\.)|On the Issue|^[a-z]/.test(text))).toEqual([]);
  expect(advice).toContain('Use “Retry” to continue. The work so far is kept.');

  const reasons = globSync('core/{pull,plan,evidence,graph}/*.ts').flatMap(
    (file) => readFileSync(file, 'utf8').match(/\w+ \/control (retry|tell|approve plan)\b.*/g) ?? [],
  );
  expect(reasons.length).toBeGreaterThan(5);
  expect(reasons.map(forThisPage).filter((text) => /comment “|\/control /i.test(text))).toEqual([]);
});
