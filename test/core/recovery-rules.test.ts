import { newWork } from '../../core/issue/record.ts';
import { checkpointId, isCheckpointOrphaned, isWorkspaceWanted, mayYetBeNamed } from '../../core/issue/retention.ts';
import { COORDINATOR } from '../../core/issue/role.ts';
import { endOutage, enqueue, release, reportHost } from '../../core/queue/changes.ts';
import { dispatch } from '../../core/queue/dispatch.ts';
import { newQueue } from '../../core/queue/state.ts';
import { keys } from '../../core/store-keys.ts';
import { activeRecord, Issue } from './issue-fixture.ts';

const ISSUE = { repoId: 1, repo: 'acme/shop', number: 7 };
const CURRENT = checkpointId(2, 'current');
const ENDED = { ...activeRecord().run, state: 'stopped', cause: 'unlabelled', reason: 'Removed.' };

/** In its third attempt at a session on `here`, with a checkpoint from the second. */
function record(work = {}, rest = {}) {
  const checkpoint = { key: keys.checkpoint(ISSUE, CURRENT), attempt: 2, base: 'b', edited: true, conversations: {} };
  return {
    ...activeRecord(),
    ...ISSUE,
    lastAttempt: 3,
    work: { ...newWork(7, 1), session: { number: 1, cause: 'task' }, host: 'here', attempt: 3, checkpoint, ...work },
    ...rest,
  };
}

test.each([
  ['the one that the record names', record(), CURRENT, false],
  ['one that the running attempt may be uploading', record(), checkpointId(3, 'new'), false],
  ["an earlier attempt's", record(), checkpointId(2, 'replaced'), true],
  ["the newest attempt's, once its session is over", record({ session: undefined }), checkpointId(3, 'new'), true],
])('a checkpoint: %s', (_name, given, id, orphaned) => {
  expect(isCheckpointOrphaned(given, id)).toBe(orphaned);
});

test.each([
  ['in use', record(), {}, true],
  ['idle, with a session open here that no checkpoint may cover', record(), { idle: true }, true],
  ['idle, with the session open elsewhere', record({ host: 'there' }), { idle: true }, false],
  ['idle, while the work waits for a person', record({ blocker: { kind: 'budget' } }), { idle: true }, false],
  ['recent, of a stopped run', record({}, { run: ENDED }), {}, true],
  ['idle, of a stopped run', record({}, { run: ENDED }), { idle: true }, false],
  ['out of date, as the work went on at another host', record(), { attempt: 1 }, false],
  ['of an earlier round', record({ round: 2 }), {}, false],
  ['of a merged pull request', record({ delivery: { state: 'merged' } }), {}, false],
])('a workspace that is %s', (_name, given, change, wanted) => {
  expect(
    isWorkspaceWanted(given, { round: 1, role: COORDINATOR, attempt: 2, host: 'here', idle: false, ...change }),
  ).toBe(wanted);
});

test("a new label's text is safe from retention until the record has had time to name it", () => {
  const ended = record({ messages: [{ id: 'task-1' }] }, { run: ENDED });
  const [known, fresh] = ['task-1', 'task-2'].map((id) => keys.message(ISSUE, id));

  expect([mayYetBeNamed(undefined, fresh, 10_000), mayYetBeNamed(ended, fresh, 10_000)]).toEqual([true, true]);
  expect(mayYetBeNamed(ended, fresh, 2 * 60 * 60_000)).toBe(false);
  expect([known, keys.result(ISSUE, 1)].map((key) => mayYetBeNamed(ended, key, 10_000))).toEqual([false, false]);
});

test('expiry spares a live run, and takes the workspace of an ended one along with its files', () => {
  const delivery = { state: 'pushed', head: { sha: 'abc' } };
  const [live, ended] = [new Issue(record()), new Issue(record({ delivery }, { run: ENDED }))];

  expect([live.apply('files-expired'), ended.apply('files-expired')]).toEqual([false, true]);
  expect(ended.work).toEqual({ ...newWork(7, 1), delivery });
  expect(isWorkspaceWanted(ended.record, { round: 1, role: COORDINATOR, attempt: 3, host: 'here', idle: false })).toBe(
    false,
  );
});

test('a pause that a straggler lengthens does not last as long as the session that was probing it', () => {
  const limits = { sessions: 4, sessions_per_repo: 4, open_pull_requests: 10, queue: 10 };
  const queue = newQueue({ limits, heartbeatTimeout: 1000, hostTimeout: 60_000, backoff: 100 });
  const outage = { scope: 'endpoint:openai', reason: 'Down.' };
  const join = (number, now) => {
    const ticket = { repoId: 1, number, session: 1, nonce: `n${number}`, rank: 4, since: 0, endpoint: 'openai' };
    enqueue(queue, { ticket, repoNames: ['acme/shop'] });
    return dispatch(queue, now).map(({ grant }) => grant.probes);
  };
  reportHost(queue, { name: 'here', capacity: 4, state: 'started' }, 0);
  join(1, 0);
  join(2, 0);
  release(queue, { nonce: 'n1', outage }, 0);
  expect(join(3, 1000)).toEqual([['endpoint:openai']]);

  release(queue, { nonce: 'n2', outage }, 1000);
  expect(endOutage(queue, outage.scope, 'n3', 1050)).toBe(false);

  expect(join(4, 2000)).toEqual([['endpoint:openai']]);
  expect(endOutage(queue, outage.scope, 'n4', 2100)).toBe(true);
});
