import { migrateRecord } from '../../adapters/store/record-migration.ts';
import { recordSchema } from '../../adapters/store/record-schema.ts';
import { recordsOf } from './release.ts';

let released;
beforeAll(async () => {
  released = await recordsOf('0.1.0');
});

/** Parsing drops the fields that the schema does not know, so none of format 1 may be left. */
function migrated(old) {
  const record = JSON.parse(JSON.stringify(migrateRecord(old)));
  expect(recordSchema.parse(record)).toEqual(record);
  return record;
}

function withWork(change) {
  const old = released['in-review'];
  return migrated({ ...old, work: { ...old.work, ...change(old.work) } }).work;
}

const leaves = (value) =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(leaves) : [value];

test.each([
  ['queued', { run: { state: 'active' }, work: { session: { number: 1 }, change: { state: 'none' } } }],
  ['mid-turn', { lastAttempt: 1, work: { edits: { unpublished: true }, delivery: { state: 'none' } } }],
  ['asking', { work: { blocker: { kind: 'question', result: 1 }, checkpoint: { attempt: 1 } } }],
  ['graph', { spend: expect.arrayContaining([expect.objectContaining({ role: { kind: 'node', id: 'api' } })]) }],
  ['in-review', { work: { change: { state: 'published' }, delivery: { state: 'open', verdict: { passed: true } } } }],
  ['merged', { run: { state: 'finished', cause: 'merged' }, work: { delivery: { state: 'merged' } } }],
])("the release's record of an Issue that is %s keeps every value", (state, expected) => {
  const record = migrated(released[state]);
  expect(record).toMatchObject(expected);
  expect(leaves(record)).toEqual(expect.arrayContaining(leaves({ ...released[state], format: 2 })));
});

test.each([
  ['verifying', () => ({ verdict: undefined })],
  ['verifying', ({ verdict }) => ({ verdict: { ...verdict, sha: 'older' } })],
  ['failed-checks', ({ verdict }) => ({ verdict: { ...verdict, passed: false } })],
  ['verified', () => ({ published: undefined })],
  ['publishing', ({ candidate }) => ({ published: undefined, publishing: candidate.sha })],
  ['syncing branch-moved', () => ({ overtaken: true })],
  ['syncing base-moved', () => ({ replayDue: true, verdict: undefined })],
  ['none', () => ({ candidate: undefined, verdict: undefined })],
])('a change becomes %s (%#)', (expected, change) => {
  const { state, cause } = withWork(change).change;
  expect([state, cause].join(' ').trim()).toBe(expected);
});

test.each([
  [{ state: 'pushed' }, () => ({ pull: undefined, published: undefined })],
  [{ head: { mergeQueue: { state: 'queued', at: 5 } } }, ({ head }) => ({ head: { ...head, queued: 5 } })],
  [{ head: { mergeQueue: { state: 'entering' } } }, ({ head }) => ({ head: { ...head, enqueuing: true } })],
  [
    { head: { mergeResult: { base: 'b' } } },
    ({ head }) => ({ head: { ...head, combined: { base: 'b', tree: 't', checks: [] } } }),
  ],
  [
    { leftForPerson: { count: 2 }, approved: { by: 'a' } },
    () => ({ handed: { count: 2, at: 1 }, approved: { sha: 's', by: 'a' } }),
  ],
])('a delivery becomes %j', (expected, change) => {
  expect(withWork(change).delivery).toMatchObject(expected);
});

test('a challenge, a graph that was not read yet and a moved start are kept', () => {
  const challenge = { sha: 's', baseSha: 'b', provider: { class: 'native', name: 'codex' }, messages: [] };
  const footing = { fence: 3, base: 'b' };
  const more = { planning: 'task', planAsked: true, footing, conflicts: ['a'], merging: 'm' };
  expect(
    withWork(() => ({ ...more, challenge: { ...challenge, repairs: 0, failures: 0, fence: 4, footing } })),
  ).toMatchObject({
    ...{ unreadGraph: 'task', outcomePlanAsked: true, edits: { conflicts: ['a'], merging: 'm' } },
    startingCommit: { attempt: 3 },
    challenge: { ...challenge, attempt: 4, startingCommit: { attempt: 3 } },
  });
});

test.each([
  ['ordered', 'stopped', 'command'],
  ...['unlabelled', 'closed', 'gone', 'terminated'].map((kind) => [kind, 'stopped', kind]),
  ...['refused', 'expired', 'pull-closed'].map((kind) => [kind, 'finished', kind]),
])('a run that ended as %s is %s', (kind, state, cause) => {
  const { queued } = released;
  const { run } = migrated({ ...queued, run: { ...queued.run, end: { kind, reason: 'Why.' } } });
  expect(run).toEqual({ ...queued.run, state, cause, reason: 'Why.' });
});

test("an Issue that has only an API caller's approval keeps it", () => {
  const grant = { id: 'id', by: 'a caller', at: 'now', digest: 'digest', afterEvent: 1 };
  const record = migrated({ ...released.queued, run: undefined, work: undefined, approvals: [], grant });
  expect(record).toMatchObject({ run: { state: 'unapproved' }, apiApproval: grant, work: { round: 1 } });
});

test('what only claims to be of format 1 counts as damaged', () => {
  expect(migrateRecord({ format: 1 })).toBeUndefined();
});
