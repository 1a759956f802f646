import * as fc from 'fast-check';
import { recordSchema } from '../../adapters/store/record-schema.ts';
import { apply } from '../../core/apply.ts';
import { decide } from '../../core/decide.ts';
import { newRecord } from '../../core/issue/record.ts';
import { COORDINATOR } from '../../core/issue/role.ts';
import { summarize } from '../../core/wording/events.ts';
import { activeRecord, ISSUE, Issue, LABELING, labelled } from './issue-fixture.ts';
import { BASE, HEAD, mergeable, OTHER, SMALL, VERIFIED } from './pull-fixture.ts';

const TEXT = { title: 'Title', body: 'Body', digest: 'digest', outsider: null, hadHidden: false };
const comment = (body) => ({ id: 9, by: 'maintainer', at: '2026-02-01', trusted: true, body });

describe('a blocker', () => {
  /** Each is given a mergeable pull request whose checks are still running. */
  const REMEDIES = {
    retry: (issue) => issue.assess([{ name: 'retry' }]),
    tell: (issue) => issue.assess([{ name: 'tell' }]),
    label: ({ snapshot }) =>
      Object.assign(snapshot, { text: TEXT }).labelings.push({ ...snapshot.labelings[0], eventId: 2 }),
    reply: ({ snapshot }) => snapshot.comments.push(comment('Like this.')),
    review: ({ about }) => about.feedback.push({ id: 'review-1', body: 'Rename it', by: 'colleague' }),
    allow: ({ snapshot }) => snapshot.comments.push(comment('/control allow a')),
    push: ({ pull }) => Object.assign(pull, { headSha: OTHER }),
    green: ({ about }) => Object.assign(about.head.checks[0], { state: 'passed' }),
    "bot's review": ({ about }) => about.feedback.push({ id: 'review-1', body: 'Rename it', by: 'a[bot]', bot: true }),
    nothing: () => {},
  };
  const always = ['retry', 'tell', 'label'];

  test.each([
    ...['question', 'blocked', 'no-change'].map((kind) => [kind, [...always, 'reply', 'review']]),
    ['ci', [...always, 'reply', 'review', 'push', 'green']],
    ['unverified', [...always, 'push']],
    ['protected', [...always, 'allow']],
    ...['budget', 'failing', 'setup', 'policy', 'graph', 'provider'].map((kind) => [kind, always]),
    ...['unsupported', 'outsider', 'rejected', 'refused', 'damaged'].map((kind) => [kind, always]),
    ['withdrawn', ['retry']],
  ])('of the kind %s is cleared by %j and by nothing else', (kind, expected) => {
    const cleared = Object.entries(REMEDIES).filter(([, remedy]) => {
      const issue = mergeable();
      issue.about.head.checks[0].state = 'running';
      issue.work.blocker = { kind, reason: 'Why.' };
      remedy(issue);
      issue.assess();
      return issue.work.blocker === undefined;
    });
    expect(cleared.map(([name]) => name)).toEqual(expected);
  });
});

test('an attempt that was replaced can still report its spend, and change nothing else', () => {
  const issue = new Issue(activeRecord({ session: { number: 1, cause: 'task' } }));
  const [attempt] = [issue.startAttempt(), issue.startAttempt()];
  const before = issue.record;

  expect(issue.apply('workspace-ready', { attempt, host: 'old' })).toBe(false);
  expect(issue.apply('checkpoint-saved', { attempt, checkpoint: {} })).toBe(false);
  expect(issue.endSession(attempt, { kind: 'question', result: 1 })).toBe(false);
  expect(issue.record).toBe(before);
  expect(issue.apply('spent', { attempt, agent: 'codex', spent: { tokens: 5, ms: 1 } })).toBe(true);
  expect(issue.record.spend).toMatchObject([{ role: COORDINATOR, attempts: { 1: { tokens: 5 } } }]);
});

test('a commit with a failed check is not verified, whatever the event is called', () => {
  const issue = new Issue(activeRecord({ change: { state: 'verifying', candidate: { sha: HEAD, parents: [BASE] } } }));
  const checks = [...VERIFIED, { ...VERIFIED[0], passed: false }];

  expect(issue.apply('checks-passed', { sha: HEAD, found: { checks } })).toBe(false);
  expect(issue.apply('checks-passed', { sha: HEAD, found: { checks: VERIFIED } })).toBe(true);
});

test('a reading that began before a newer approval is stale', () => {
  const issue = new Issue();
  const reading = {
    snapshot: { ...labelled(), labelings: [] },
    commands: [],
    workflow: 'first',
    basis: 'undefined undefined',
  };
  expect(issue.apply('observed', reading)).toBe(false);
  expect(issue.record.run.state).toBe('active');
});

test.each([
  [
    { type: 'checks-failed', found: { checks: [{ ...VERIFIED[0], outcome: 'exited with 1' }] } },
    'npm test exited with 1',
  ],
  [{ type: 'session-ended', end: { kind: 'failed', reason: 'it stalled' } }, 'failed: it stalled'],
  [{ type: 'node-ended', end: { kind: 'reported', result: { reason: 'Done.' } } }, 'reported: Done.'],
  [{ type: 'publish-blocked', blocker: { reason: 'Refused.' } }, 'Refused.'],
])('a history says how the step ended: %j', (event, summary) => {
  expect(summarize(event)).toContain(summary);
});

describe('in any order, however late or doubled', () => {
  const sha = fc.constantFrom(HEAD, OTHER);
  const blocker = { kind: 'refused', reason: 'Why.' };
  const pull = { number: 2, url: 'url', base: 'main' };
  const history = { branch: 'main', tip: BASE, earlier: [] };
  const found = (passed) => ({ found: { checks: [{ ...VERIFIED[0], passed }], measure: SMALL }, output: '' });

  /** Each makes its event from the record as it was `age` events ago. */
  const EVENTS = {
    'attempt-started': ({ work }) => ({ role: COORDINATOR, session: work.session?.number }),
    'workspace-ready': () => ({ host: 'here' }),
    'checks-passed': () => found(true),
    'checks-failed': () => found(false),
    'change-rejected': () => ({ kind: 'protected', reason: 'Why.', allowedPaths: 0 }),
    'base-rewritten': () => ({}),
    'publish-started': () => ({}),
    pushed: () => ({ history }),
    published: () => ({ pull }),
    'push-needs-approval': () => ({ reason: 'Why.' }),
    'publish-needs-sync': () => ({ cause: 'branch-moved' }),
    'publish-blocked': () => ({ blocker }),
    'branch-unchanged': () => ({}),
    synced: (_, head) => ({ synced: { head, note: 'note' } }),
    replayed: (_, sha) => ({
      history,
      isReplay: true,
      synced: { head: BASE, note: 'note', commit: { sha, bundle: 'b', conflicts: [], unmarked: [] } },
    }),
    'file-damaged': () => ({ key: 'key' }),
    'files-expired': () => ({}),
  };
  const ENDS = [
    (sha) => ({ kind: 'changed', candidate: { sha, parents: [BASE], result: 1 } }),
    () => ({ kind: 'unchanged', result: 1 }),
    () => ({ kind: 'question', result: 1 }),
    () => ({ kind: 'failed', reason: 'Why.' }),
    () => ({ kind: 'halted', blocker: { kind: 'budget', reason: 'Why.' } }),
  ];
  /** An event that each step can apply. Were it stale, the step would be chosen for ever. */
  const EVENT_OF_STEP = {
    session: 'attempt-started',
    verify: 'checks-passed',
    publish: 'publish-started',
    sync: 'branch-unchanged',
  };
  const FORWARD = { verifying: 'checks-passed', verified: 'publish-started', publishing: 'pushed' };
  const moves = fc.array(
    fc.record({
      type: fc.oneof(
        fc.constant('forward'),
        fc.constant('forward'),
        fc.constantFrom(...Object.keys(EVENTS)),
        fc.constantFrom('stop', 'retry', 'tell', 'label', 'session-ended'),
      ),
      sha,
      end: fc.constantFrom(ENDS[0], ENDS[0], ...ENDS),
      age: fc.constantFrom(0, 0, 0, 1, 3),
    }),
    { minLength: 40, maxLength: 40 },
  );

  function frozen(value) {
    if (typeof value === 'object' && value !== null) for (const part of Object.values(value)) frozen(part);
    return Object.freeze(value);
  }

  function nextType({ work: { session, attempt, change, delivery }, lastAttempt }) {
    if (change.state === 'publishing' && delivery.head?.sha === change.candidate.sha) return 'published';
    if (session) return session.started && attempt === lastAttempt ? 'session-ended' : 'attempt-started';
    return FORWARD[change.state] ?? 'tell';
  }

  function eventOf(seen, { type: wanted, sha, end }, index) {
    const type = wanted === 'forward' ? nextType(seen) : wanted;
    const { run, work, lastAttempt } = seen;
    if (['stop', 'retry', 'tell', 'label'].includes(type)) {
      const isLabel = type === 'label' || run.state === 'unapproved';
      const labelings = [{ ...LABELING, label: 'agent', eventId: isLabel ? index + 1 : run.approval }];
      const commands = type === 'label' ? [] : [{ id: `signal-${index}`, name: type, by: 'operator' }];
      const snapshot = { ...labelled(), labelings, text: TEXT };
      return { type: 'observed', snapshot, commands, workflow: 'first', basis: `${run.approval} undefined` };
    }
    const attempt = { role: COORDINATOR, round: work.round, session: work.session?.number ?? 0, number: lastAttempt };
    const common = { type, attempt, lastAttempt, sha: work.change.candidate?.sha ?? sha };
    if (type === 'session-ended')
      return {
        ...common,
        end: end(sha),
        seen: work.messages.map(({ id }) => id),
        claims: { summary: '', feedback: [] },
      };
    return { ...common, ...EVENTS[type](seen, sha) };
  }

  test('events change no argument, give a valid record with a next step that applies, and publish only what passed', async () => {
    const reached = new Set();
    const holds = (sequence) => {
      const { settings, now } = new Issue();
      const records = [frozen(newRecord(ISSUE))];
      const passed = new Set();
      for (const [index, move] of sequence.entries()) {
        const before = records.at(-1);
        const event = frozen(eventOf(records.at(-1 - move.age) ?? before, move, index));
        const record = apply(before, event, settings, now);
        if (record.stale) continue;
        records.push(frozen(record));
        const { change, delivery } = record.work;
        if (event.type === 'checks-passed') passed.add(event.sha);
        reached.add(change.state).add(delivery.state).add(record.run.state);

        expect(recordSchema.safeParse(record).error).toBeUndefined();
        if (change.verdict) expect(change.verdict.sha).toBe(change.candidate.sha);
        if (delivery.verdict) expect(passed).toContain(delivery.verdict.sha);
        const { step } = decide(labelled(), record, settings, now);
        if (step.name === 'publish') expect([passed.has(step.sha), record.run.state]).toEqual([true, 'active']);
        if (!EVENT_OF_STEP[step.name]) continue;
        const next = {
          ...eventOf(record, { type: EVENT_OF_STEP[step.name] }),
          sha: step.sha,
          isReplay: step.aim === 'replay',
        };
        expect([step, apply(record, next, settings, now).stale]).toEqual([step, undefined]);
      }
    };
    await fc.assert(fc.property(moves, holds), { seed: 15, numRuns: 300 });
    expect([...reached].sort()).toEqual(
      'active failed-checks finished none open published publishing pushed stopped syncing unapproved verified verifying'.split(
        ' ',
      ),
    );
  });
});
