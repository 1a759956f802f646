import { hasMisplacedCommand, parseCommand } from '../../core/commands.ts';
import { newRecord } from '../../core/issue/record.ts';
import { addressesControl, isRemark } from '../../core/remarks.ts';
import { statusComment } from '../../core/wording/comments.ts';
import { messagesToTell } from '../../core/wording/prompt.ts';
import { ISSUE, Issue, labelled, SETTINGS } from './issue-fixture.ts';
import { HEAD, mergeable } from './pull-fixture.ts';

const LATER = '2026-01-01T00:10:00Z';
const comment = (id, body, more) => ({ id, body, by: 'colleague', at: LATER, trusted: true, bot: false, ...more });
const feedback = (id, body, more) => ({ id, body, text: body, by: 'colleague', url: 'url', bot: false, ...more });

test.each(['LGTM, thanks', 'Looks good to me!', '👍', 'Thank you @control-account 🎉', '+1', 'Nice work, ship it'])(
  '%j is a remark',
  (text) => {
    expect(isRemark(text)).toBe(true);
  },
);

test.each(['LGTM, but rename it', 'Looks good?', 'Not good', 'Yes', 'Do it', '👎', 'Thanks `x`', 'Good ![](a)', ''])(
  '%j is no remark',
  (text) => {
    expect(isRemark(text)).toBe(false);
  },
);

test.each([
  ['@shop-bot please rename it', true],
  ['Control, rename it', true],
  ['@control rename it', true],
  ['@shop-bot-two rename it', false],
  ['> @shop-bot rename it\n\nWhy did you say that?', false],
  ['This gives us more control, I think', false],
])('%j addresses Control: %s', (text, expected) => {
  expect(addressesControl(text, 'shop-bot[bot]')).toBe(expected);
});

test('a command works as it is copied from a comment, from its source or with a full stop', () => {
  for (const text of ['`/control retry`', '/control retry.', '`/control retry`.'])
    expect(parseCommand(text)).toEqual({ name: 'retry' });
  expect(parseCommand('/control approve plan.')).toEqual({ name: 'approve', subject: 'plan' });
  expect(parseCommand('`/control stop` did nothing')).toBeUndefined();
  expect(['Thanks!\n/control retry', '```\n/control retry\n```', '> /control retry'].map(hasMisplacedCommand)).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  ['/control stop', 'eyes', undefined],
  ['/control allow docs', 'eyes', undefined],
  ['/control restart', 'confused', 'was not understood'],
  ['/control approve 1234567', 'confused', 'but the head is'],
  ['/control approve plan', 'confused', 'There is no plan'],
  ['/control stop --node api', 'confused', 'no work graph'],
  ['/control outcome bogus', 'confused', 'outcome'],
  ['/control: stop', 'confused', 'is written like'],
  ['Sorry.\n/control stop', 'confused', 'very start'],
])('%j is acknowledged once, with %s', (body, reaction, reply) => {
  const issue = mergeable();
  issue.snapshot.comments = [comment(7, body)];
  issue.assess();
  issue.assess();
  expect(issue.record.toAcknowledge).toEqual([
    { id: 'comment-7', on: 1, reaction, reply: reply && expect.stringContaining(reply) },
  ]);
});

test("an outsider's command gets nothing, and a bot's no reply", () => {
  const issue = mergeable();
  issue.snapshot.comments = [comment(7, '', { trusted: false }), comment(8, '/control what', { bot: true })];
  issue.assess();
  expect(issue.record.toAcknowledge).toEqual([{ id: 'comment-8', on: 1, reaction: 'confused' }]);
});

test.each([
  ['has no label', { labelings: [] }, '/control retry', 'add the label agent'],
  ['is closed', { open: false }, '/control retry', 'is closed'],
  ['has no label', { labelings: [] }, '/control allow docs', undefined],
])('on an Issue that %s, %j', (_, snapshot, body, reply) => {
  const issue = new Issue(newRecord(ISSUE), { ...labelled(), ...snapshot, comments: [comment(7, body)] });
  issue.assess();
  expect(issue.record.toAcknowledge).toEqual([
    expect.objectContaining({ reply: reply && expect.stringContaining(reply) }),
  ]);
});

test.each([
  ['all', { isAddressed: false }, true],
  ['addressed', { isAddressed: false }, false],
  ['addressed', { isAddressed: true }, true],
  ['all', { isAddressed: true, isPast: true }, false],
])('with feedback: %s, %j starts a session: %s', (setting, facts, starts) => {
  const issue = mergeable();
  issue.about.policy.feedback = setting;
  issue.about.feedback = [feedback('comment-7', 'Rename it', facts)];
  issue.assess();
  expect(issue.work.session !== undefined).toBe(starts);
  expect(issue.work.messages.at(-1)).toMatchObject({ id: 'comment-7', seen: false });
});

test('a remark starts no session and holds up no merge, unless the agent has asked something', () => {
  const [issue, asking] = [mergeable(), mergeable()];
  asking.work.blocker = { kind: 'question', reason: 'Asked.', result: 1 };
  for (const each of [issue, asking]) each.about.feedback = [feedback('comment-7', 'Looks good')];
  expect(issue.assess().step.name).toBe('merge');
  expect(issue.record.toAcknowledge).toEqual([{ id: 'comment-7', on: 2, reaction: '+1' }]);
  asking.assess();
  expect(asking.work).toMatchObject({ session: { cause: 'feedback' } });
});

test.each([
  ['Why this way?', {}, undefined, 'answered'],
  ['Why this way?', {}, { outcome: 'noted', reason: '' }, 'handed'],
  ['Rename it', { isVerdict: true }, { outcome: 'noted', reason: 'No.' }, 'declined'],
  ['I tried it on staging', {}, { outcome: 'noted', reason: '' }, 'noted'],
  ['Rename it', {}, { outcome: 'answered', reason: ' ' }, 'handed'],
])('%j %j, with the claim %j and no change, is %s', (body, more, claim, outcome) => {
  const issue = mergeable();
  issue.about.feedback = [feedback('inline-7', body, more)];
  issue.assess();
  const claims = { summary: 'Because.', feedback: claim ? [{ id: 'inline-7', ...claim }] : [] };
  issue.apply('session-ended', {
    attempt: issue.startAttempt(),
    end: { kind: 'unchanged', result: 1 },
    seen: ['inline-7'],
    claims,
  });
  expect(issue.work.messages.at(-1).answer.outcome).toBe(outcome);
  expect(issue.work.description).toBeUndefined();
});

test('comments over the limit are counted, oldest first, and the status says so', () => {
  const messages = ['a', 'b', 'c'].map((id) => ({ id, kind: 'comment', text: id.repeat(90_000) }));
  const { telling, overLimit } = messagesToTell(messages, false);
  expect([telling.map(({ id }) => id), overLimit]).toEqual([['b', 'c'], 1]);

  const issue = mergeable();
  issue.assess([{ name: 'tell' }]);
  issue.apply('context-left-out', { attempt: issue.startAttempt(), withheld: { overLimit } });
  expect(statusComment(issue.record, { phase: 'working', reason: '' }, SETTINGS, { now: 0 })).toContain(
    '- 1 older comment, as',
  );
});

test('a command that was refused on a closed Issue is not carried out when that is reopened', () => {
  const issue = mergeable();
  issue.snapshot.comments = [comment(7, `/control approve ${HEAD}`), comment(8, '/control allow .github/**')];
  issue.assess([], { ...issue.snapshot, open: false });
  issue.assess();
  expect([issue.work.delivery.approved, issue.work.allowedPaths]).toEqual([undefined, []]);
});

test.each([
  ['Add a null check', true, 'handed'],
  ['Update the description', false, 'handed'],
  ['Update the description', true, 'fixed'],
])('%j, called fixed with no commit, where the text was edited: %s, is %s', (body, isEdited, outcome) => {
  const issue = mergeable();
  issue.about.feedback = [feedback('inline-7', body)];
  issue.assess();
  const claims = {
    title: 'fix: it',
    summary: 'Reworded.',
    feedback: [{ id: 'inline-7', outcome: 'fixed', reason: '' }],
  };
  issue.apply('session-ended', {
    attempt: issue.startAttempt(),
    end: { kind: 'unchanged', result: 1 },
    seen: ['inline-7'],
    claims,
  });
  issue.apply('described', { attempt: 1, isEdited });
  expect(issue.work.messages.at(-1).answer.outcome).toBe(outcome);
});

test('the reason for changing nothing does not become the description', () => {
  const issue = mergeable();
  issue.apply('ci-repair-started', { sha: HEAD, message: 'ci', lastSession: 0, isAboutText: true });
  issue.endSession(issue.startAttempt(), { kind: 'unchanged', result: 1 });
  expect([issue.work.description, issue.work.blocker.kind]).toEqual([undefined, 'ci']);
});
