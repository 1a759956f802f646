import { HOUR } from './issue-fixture.ts';
import { check, HEAD, mergeable, OTHER } from './pull-fixture.ts';

function decideWith(change) {
  const facts = mergeable();
  change(facts);
  const { step, phase, reason } = facts.assess();
  return `${[step.name, step.aim].filter(Boolean).join(' ')} | ${phase} | ${reason}`;
}

const set = (object, values) => void Object.assign(object, values);
const onHead =
  (...checks) =>
  ({ about }) =>
    about.head.checks.push(...checks);
const job = (state, more = {}) => check('test', state, { id: 5, actionsSuite: 9, line: 'suite 9', ...more });
const all =
  (...changes) =>
  (facts) => {
    for (const change of changes) change(facts);
  };
const late = (facts) => set(facts, { now: 3 * HOUR });

test.each([
  ['nothing is changed', () => {}],
  [
    'an ignored check has failed',
    all(
      onHead(check('noise', 'failed')),
      ({ about, pull }) => set(about.policy, { ignored_checks: ['NOISE'] }) ?? set(pull, { mergeState: 'unstable' }),
    ),
  ],
  ['an older try of a check failed', onHead(check('ci', 'failed', { id: 0 }))],
  ['only a required check vouches for it', ({ work }) => set(work.delivery.verdict, { checks: [] })],
  [
    'only verification vouches for it',
    ({ about }) => set(about.rules, { checks: [] }) ?? set(about.head, { checks: [] }),
  ],
  [
    'no approval is required or given',
    ({ about }) =>
      set(about.rules, { approvals: 0 }) ?? set(about, { opinions: [] }) ?? set(about.gate, { reviewDecision: null }),
  ],
  ["the base's checks are still running", ({ about }) => set(about.base, { checks: [check('ci', 'running')] })],
  [
    'only the merge queue blocks it',
    ({ about, pull }) => set(about.rules, { mergeQueue: true }) ?? set(pull, { mergeState: 'blocked' }),
  ],
])('it merges when %s', (_fact, change) => {
  expect(decideWith(change)).toMatch(/^merge proven \| merging/);
});

test.each([
  [
    'the policy says manual',
    ({ about }) => set(about.policy, { merge: 'manual' }),
    /^wait \| in-review .* ready for a person/,
  ],
  [
    'the policy is broken',
    ({ about }) => set(about, { policy: { problems: ['line 2'] } }),
    /^wait \| needs-you .* line 2/,
  ],
  ['the label is gone', ({ snapshot }) => set(snapshot, { labelings: [] }), /^end \| stopped/],
  [
    'a person is asked for',
    ({ work }) => set(work, { blocker: { kind: 'budget', reason: 'Spent.' } }),
    /^wait \| needs-you/,
  ],
  ['the head has moved', ({ pull }) => set(pull, { headSha: OTHER }), /^sync \|/],
  ['GraphQL shows another head', ({ about }) => set(about.gate, { headSha: OTHER }), /^wait .* work out/],
  [
    'the head is not verified',
    ({ work }) =>
      set(work.change, { state: 'verifying', verdict: undefined }) ?? set(work.delivery, { verdict: undefined }),
    /^verify/,
  ],
  [
    'another head was verified',
    ({ work }) => set(work, { change: { state: 'none' } }) ?? set(work.delivery.verdict, { sha: OTHER }),
    /^wait/,
  ],
  [
    'nothing vouches for it',
    ({ about, work }) => set(about.rules, { checks: [] }) ?? set(work.delivery.verdict, { checks: [] }),
    /^wait \| needs-you .* nothing vouches/,
  ],
  [
    'no check has had time to appear',
    (facts) =>
      set(facts.about.rules, { checks: [] }) ?? set(facts.about.head, { checks: [] }) ?? set(facts, { now: 10 }),
    /^wait .* its checks/,
  ],
  ['a check that the rules require is missing', ({ about }) => set(about.head, { checks: [] }), /^wait \| in-review/],
  [
    'a check that the policy requires is overdue',
    all(late, ({ about }) => set(about.policy, { required_checks: ['e2e'] })),
    /needs-you .* never reported: e2e/,
  ],
  [
    'a required check comes from another App',
    ({ about }) => set(about.rules.checks[0], { appId: 1 }) ?? set(about.head.checks[0], { appId: 2 }),
    /^wait/,
  ],
  [
    'a required check is listed as ignored, and fails',
    ({ about }) => set(about.policy, { ignored_checks: ['ci'] }) ?? set(about.head.checks[0], { state: 'failed' }),
    /^triage/,
  ],
  ['a check run fails beside a status of its name', onHead(check('ci', 'failed', { line: 'app 1' })), /^triage/],
  ['an optional check is running', onHead(check('lint', 'running')), /^wait \| in-review/],
  ['an optional check is overdue', all(late, onHead(check('lint', 'running'))), /needs-you .* Not finished: lint/],
  ['a check was cancelled', onHead(check('lint', 'cancelled')), /^wait \| in-review/],
  ['a job has failed', onHead(job('failed')), /^triage/],
  [
    'a job has failed, and its workflow still runs',
    onHead(job('failed'), job('running', { id: 6, name: 'other' })),
    /^wait/,
  ],
  [
    'a failed job is being run again',
    all(onHead(job('failed')), ({ work }) => set(work.delivery.head, { rerunSuites: [9], rerunChecks: [5] })),
    /^wait/,
  ],
  [
    'a check fails on the base too',
    all(onHead(job('failed')), ({ about }) => about.base.checks.push(job('failed'))),
    /^wait .* Failing on main too/,
  ],
  [
    'the repairs are used up',
    all(onHead(check('lint', 'failed')), ({ work }) => set(work, { ciRepairs: 3 })),
    /needs-you .* after 3 repairs/,
  ],
  [
    'the checks cannot be read',
    all(late, ({ about }) => set(about, { head: { unreadable: '403' } })),
    /needs-you .* cannot be read. 403/,
  ],
  ['the rules cannot be read', ({ about }) => set(about.rules, { unreadable: '403' }), /^wait .* cannot be read/],
  [
    'there is new feedback',
    ({ about }) => about.feedback.push({ id: 'review-1', body: 'Rename it', by: 'colleague' }),
    /^wait \| queued \| Gathering/,
  ],
  [
    'feedback was left for a person',
    (facts) => set(facts.work.delivery, { leftForPerson: { count: 1, at: Date.parse('2026-02-01') } }),
    /needs-you .* left 1 review comment/,
  ],
  [
    'a change request stands',
    ({ about }) => about.opinions.push({ by: 'other', approves: false, sha: OTHER }),
    /^wait .* other, who asked/,
  ],
  [
    'GitHub knows of a change request',
    ({ about }) => set(about.gate, { reviewDecision: 'CHANGES_REQUESTED' }),
    /^wait .* asked for changes/,
  ],
  ['an approval is missing', ({ about }) => set(about.rules, { approvals: 2 }), /^wait .* 1 approval/],
  [
    'the approval is of an older head',
    ({ about }) => set(about.opinions[0], { sha: OTHER }),
    /^wait .* 1 approval of aaaaaaa/,
  ],
  [
    'classic protection kept a stale approval',
    ({ about }) => set(about.rules, { approvals: 0 }) ?? set(about.opinions[0], { sha: OTHER }),
    /^wait .* 1 approval/,
  ],
  [
    "a code owner's review is missing",
    ({ about }) => set(about.gate, { reviewDecision: 'REVIEW_REQUIRED' }),
    /^wait .* rules require/,
  ],
  ['a thread is open', ({ about }) => set(about.gate, { openThreads: 1 }), /^wait .* 1 review thread/],
  ['GraphQL was not read', ({ about }) => set(about, { gate: undefined }), /^wait/],
  [
    'a review has requested changes, so no more of it is to come',
    ({ about }) => about.feedback.push({ id: 'review-1', body: 'Rename it', by: 'colleague', isVerdict: true }),
    /^session \| working/,
  ],
  [
    'feedback came during a blocker that an allow has cleared',
    ({ work, about, snapshot }) => {
      work.blocker = { kind: 'protected', reason: 'Protected.' };
      about.feedback.push({ id: 'review-1', body: 'Rename it', by: 'colleague' });
      snapshot.comments.push({ id: 9, by: 'colleague', at: '2026-02-01', body: '/control allow a', trusted: true });
    },
    /^wait \| queued \| Gathering/,
  ],
  [
    'feedback has no answer',
    ({ work }) => work.messages.push({ id: 'a', kind: 'feedback', seen: true }),
    /needs-you .* no answer/,
  ],
  ['a workflow waits for its turn', onHead(check('Deploy', 'running', { isRun: true })), /^wait .* its checks/],
  [
    'one quick check has passed, and none is required',
    (facts) => set(facts.about.rules, { checks: [] }) ?? set(facts, { now: 10 }),
    /^wait .* its checks/,
  ],
  [
    'a failure came from the base, whose new commit has no checks yet',
    all(onHead(check('lint', 'failed')), ({ work }) =>
      set(work.delivery.head, { inherited: { base: OTHER, names: ['lint'] } }),
    ),
    /^wait \| in-review/,
  ],
  [
    'it fails together with a base that it contains already',
    ({ work, about }) => set(work.delivery.head, { failsWithBase: true, baseTaken: about.baseSha }),
    /^wait \| needs-you/,
  ],
  [
    'a person has pushed while verification was failing',
    ({ work, pull }) =>
      set(work, { blocker: { kind: 'unverified' } }) ??
      set(work.edits, { unpublished: true }) ??
      set(pull, { headSha: OTHER }),
    /^sync/,
  ],
  [
    'the run is stopped just as it enters the queue',
    ({ work, record }) =>
      set(work.delivery.head, { mergeQueue: { state: 'entering' } }) ??
      set(record.run, { state: 'stopped', cause: 'command' }),
    /^dequeue/,
  ],
  ['it is a draft', ({ pull }) => set(pull, { draft: true }), /^wait .* draft/],
  ['mergeability is unknown', ({ pull }) => set(pull, { mergeable: null }), /^wait .* work out/],
  ['GitHub says blocked', ({ pull }) => set(pull, { mergeState: 'blocked' }), /^wait .* bypasses no rule/],
  ['GitHub says something new', ({ pull }) => set(pull, { mergeState: 'novel' }), /^wait .* as novel/],
  ['it conflicts', ({ pull }) => set(pull, { mergeable: false }), /^sync merge-base/],
  ['it is behind', ({ pull }) => set(pull, { mergeState: 'behind' }), /^sync merge-base/],
  [
    'it fails together with the base',
    ({ work }) => set(work.delivery.head, { failsWithBase: true }),
    /^sync merge-base/,
  ],
  [
    'the base has moved since the merge result was tested',
    ({ about }) => set(about, { baseSha: OTHER }),
    /^merge \| merging .* together with main/,
  ],
  [
    'the base is red',
    ({ about }) => about.base.checks.push(check('nightly', 'failed')),
    /^wait .* main is red: nightly/,
  ],
  [
    "the base's checks cannot be read",
    ({ about }) => set(about, { base: { unreadable: '403' } }),
    /^wait .* cannot be read/,
  ],
  ['no method is allowed', ({ about }) => set(about.rules, { methods: [] }), /needs-you .* no way to merge/],
  [
    'it is in the queue already',
    ({ about, work }) =>
      set(work.delivery.head, { mergeQueue: { state: 'queued', at: 1 } }) ?? set(about.gate, { queued: true }),
    /^wait \| merging/,
  ],
  [
    'it was thrown out of the queue',
    ({ about, work }) =>
      set(work.delivery.head, { mergeQueue: { state: 'queued', at: 1 } }) ?? set(about.gate, { asOf: 1 }),
    /needs-you .* left the merge queue/,
  ],
])('it does not merge when %s', (_fact, change, expected) => {
  expect(decideWith(change)).toMatch(expected);
});

test('the merge names the head that was verified', () => {
  expect(mergeable().assess().step).toEqual({ name: 'merge', sha: HEAD, aim: 'proven' });
});

test("a bot's feedback starts a session, but neither stands in for a person nor renews the repairs", () => {
  const issue = mergeable();
  const { work, about } = issue;
  work.delivery.leftForPerson = { count: 1, at: Date.parse('2026-02-01') };
  work.ciRepairs = 3;
  about.head.checks[0].state = 'failed';
  about.feedback.push({ id: 'comment-1', body: 'Rename it', by: 'reviewer[bot]', bot: true });
  about.opinions.push({ by: 'reviewer[bot]', bot: true, approves: true, sha: HEAD, at: '2026-03-01' });
  issue.assess();
  expect(issue.work).toMatchObject({
    session: { cause: 'feedback' },
    delivery: { leftForPerson: { count: 1 } },
    ciRepairs: 3,
  });
});

test.each([
  [1, ['a']],
  [2, []],
])('in round %i, an allow from before the label gives %j', (round, paths) => {
  const issue = mergeable();
  issue.work.round = round;
  issue.snapshot.comments.push({ id: 9, by: 'colleague', at: '2025-01-01', body: '/control allow a', trusted: true });
  issue.assess();
  expect(issue.work.allowedPaths.map(({ path }) => path)).toEqual(paths);
});
