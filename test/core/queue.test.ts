import { differences, fingerprint } from '../../core/poll.ts';
import {
  configure,
  endOutage,
  enqueue,
  listHosts,
  nameRepo,
  release,
  removeReplaced,
  reportHost,
  setPaused,
  setUnderway,
} from '../../core/queue/changes.ts';
import { dispatch, nextOutageRetry } from '../../core/queue/dispatch.ts';
import { pack, unpack } from '../../core/queue/packing.ts';
import { MAX_QUEUE, newQueue, RESERVED_ROOM } from '../../core/queue/state.ts';
import { positionOf, queueStatus } from '../../core/queue/view.ts';
import { HIGH, LOW, queueSettings, REPAIR, request } from '../support/queue.ts';

function queueOf(limits, requests, hosts = { one: 100 }) {
  const queue = newQueue(queueSettings(limits));
  for (const [name, capacity] of Object.entries(hosts)) reportHost(queue, { name, capacity, state: 'started' }, 0);
  for (const each of requests) expect(enqueue(queue, each)).toBeUndefined();
  return queue;
}

const start = (queue, now = 0) => dispatch(queue, now).map(({ ticket }) => ticket.number);
const finish = (queue, number, outage = undefined, now = 0) => release(queue, { nonce: `n${number}`, outage }, now);
const reasonOf = (queue, number, now = 0) => positionOf(queue, `issue-1-${number}`, now).reason;
const second = { repoId: 2 };

describe('order', () => {
  test.each([
    ['the older first', [request(2), request(1)], [1, 2]],
    ['the lower number within one second', [request(2, { since: 0 }), request(1, { since: 0 })], [1, 2]],
    ['priority before age', [request(1, { rank: LOW }), request(2), request(3, { rank: HIGH })], [3, 2, 1]],
    ['a repair before urgent new work', [request(1, { rank: HIGH }), request(2, { rank: REPAIR })], [2, 1]],
    [
      'repositories by turn',
      [request(1), request(2), request(3), request(4, second), request(5, second)],
      [1, 4, 2, 5, 3],
    ],
    ['priority before turn', [request(1, { rank: HIGH }), request(2, { rank: HIGH }), request(3, second)], [1, 2, 3]],
    ['turns across priorities', [request(1, { rank: HIGH }), request(2), request(3, second)], [1, 3, 2]],
  ])('%s', (_, requests, order) => {
    const queue = queueOf({}, requests);
    expect(queueStatus(queue, 0).next.map(({ workflowId }) => Number(workflowId.split('-')[2]))).toEqual(order);
    for (const number of order) {
      expect(start(queue)).toEqual([number]);
      finish(queue, number);
    }
  });

  test('a free slot goes to the repository that has fewest', () => {
    const queue = queueOf({ sessions: 3 }, [request(1), request(2)]);
    start(queue);
    for (const each of [request(3), request(4, second), request(5, second)]) enqueue(queue, each);
    expect(start(queue)).toEqual([4]);
    finish(queue, 4);
    expect(start(queue)).toEqual([5]);
  });
});

describe('limits', () => {
  const requests = [request(1), request(2), request(3), request(4, second)];

  test.each([
    [{ sessions: 2 }, 9, [1, 4], 'Waiting for one of 2 slots (limits.sessions).'],
    [{ sessions: 9, sessions_per_repo: 2 }, 9, [1, 4, 2], "this repository's 2 slots (limits.sessions_per_repo)"],
    [{ sessions: 9, open_pull_requests: 1 }, 9, [1, 4], '1 pull request open or under way (limits.open_pull_requests)'],
    [{ sessions: 9 }, 1, [1], 'Waiting for room on a host (host.capacity).'],
  ])('%j on a host for %d', (limits, capacity, started, reason) => {
    const queue = queueOf(limits, requests, { one: capacity });
    expect(start(queue)).toEqual(started);
    expect(reasonOf(queue, 3)).toContain(reason);
  });

  test('new work waits for a review even with the slot free, and work under way does not', () => {
    const queue = queueOf({ open_pull_requests: 1 }, [request(1), request(2)]);
    start(queue);
    finish(queue, 1);
    expect(start(queue)).toEqual([]);
    enqueue(queue, request(1));
    expect(start(queue)).toEqual([1]);
    finish(queue, 1);
    setUnderway(queue, { repoId: 1, number: 1, underway: false });
    expect(start(queue)).toEqual([2]);
  });

  test('lower limits stop nothing that runs and lose nothing that waits', () => {
    const queue = queueOf({ sessions: 2 }, requests);
    start(queue);
    configure(queue, queueSettings({ sessions: 1, queue: 1 }));
    expect(queueStatus(queue, 0)).toMatchObject({ running: { length: 2 }, waiting: 2 });
    finish(queue, 1);
    expect(start(queue)).toEqual([]);
    finish(queue, 4);
    expect(start(queue)).toEqual([2]);
  });

  test('a full queue refuses new work, but not a repeat, a holder or work under way', () => {
    const queue = queueOf({ queue: 1 }, [request(1)]);
    expect(enqueue(queue, request(2))).toBe(
      'The queue is full at 1 entries (limits.queue). It joins once there is room.',
    );
    setUnderway(queue, { repoId: 1, number: 5, underway: true });
    for (const each of [request(1), request(3, { holding: 'one' }), request(4, { rank: REPAIR }), request(5)]) {
      expect(enqueue(queue, each)).toBeUndefined();
    }
    expect(queue.waiting.map(({ number }) => number)).toEqual([4, 1, 5]);
  });

  test('the fullest queue, with long ids and names, fits in one payload', () => {
    const most = MAX_QUEUE + RESERVED_ROOM;
    const queue = newQueue(queueSettings());
    const long = (index) => `${index}`.padEnd(100, 'x');
    for (let index = 0; index < most; index++) {
      const [repoId, number] = [9_000_000_000 + (index % 1000), 9_000_000 + index];
      const nonce = `${index}`.padStart(12, 'f');
      const names = { endpoint: long(index % 20), agent: long(index % 50), host: long(index % 200) };
      queue.waiting.push({ repoId, number, nonce, session: 999, rank: REPAIR, since: 4e12, ...names });
      nameRepo(queue, { repoId, names: ['new', 'old'].map((owner) => `${owner.padEnd(39, 'x')}/${long(repoId)}`) });
      setUnderway(queue, { repoId, number, underway: true });
    }
    expect(enqueue(queue, request(1, { rank: REPAIR }))).toContain('full at 15,000');
    expect(Buffer.byteLength(JSON.stringify(pack(queue)))).toBeLessThan(2_000_000);
  });
});

describe('pauses', () => {
  test("the global pause and a repository's are undone apart", () => {
    const queue = queueOf({ sessions: 9 }, [request(1), request(2, second)]);
    setPaused(queue, true, undefined);
    setPaused(queue, true, 'ACME/Repo-1');
    expect(start(queue)).toEqual([]);
    setPaused(queue, false, undefined);
    expect(start(queue)).toEqual([2]);
    expect(reasonOf(queue, 1)).toBe('The operator has paused this repository.');
    setPaused(queue, false, 'acme/repo-1');
    expect(start(queue)).toEqual([1]);
  });

  test('a pause survives a rename, and either name ends it', () => {
    const queue = queueOf({}, [request(1)]);
    setPaused(queue, true, 'acme/repo-1');
    nameRepo(queue, { repoId: 1, names: ['acme/renamed'] });
    enqueue(queue, request(2));
    expect(start(queue)).toEqual([]);
    expect(positionOf(queue, 'issue-1-2', 0)).toMatchObject({ issue: 'acme/renamed#2', place: 2 });
    setPaused(queue, false, 'acme/renamed');
    expect(start(queue)).toEqual([1]);
  });

  test('the daily budget holds every endpoint until its time, then one session tries', () => {
    const queue = queueOf({ sessions: 9 }, [request(1)]);
    start(queue);
    finish(queue, 1, { scope: 'daily-budget', reason: 'Spent.', retryAfterMs: 5000 });
    for (const each of [request(2, { endpoint: 'other' }), request(3)]) enqueue(queue, each);
    expect([start(queue, 4999), reasonOf(queue, 2), nextOutageRetry(queue, 0)]).toEqual([[], 'Spent.', 5000]);
    expect(dispatch(queue, 5000)).toMatchObject([{ grant: { nonce: 'n2', probes: ['daily-budget'] } }]);
    expect(endOutage(queue, 'daily-budget', 'n1', 5000)).toBe(false);
    expect(endOutage(queue, 'daily-budget', 'n2', 5000)).toBe(true);
    expect(start(queue, 5000)).toEqual([3]);
  });

  test("an endpoint's outage spares other endpoints, and a failed probe doubles the wait", () => {
    const outage = { scope: 'endpoint:openai', reason: 'Down.' };
    const queue = queueOf({}, [request(1), request(2), request(3, { endpoint: 'other' })]);
    start(queue);
    finish(queue, 1, outage);
    expect(start(queue)).toEqual([3]);
    finish(queue, 3);
    expect(start(queue, 1000)).toEqual([2]);
    finish(queue, 2, outage, 1000);
    expect(nextOutageRetry(queue, 1000)).toBe(3000);
  });

  test("an agent's outage spares the endpoint's other agents, also after a continue-as-new", () => {
    const before = queueOf({}, [
      request(1, { agent: 'typo' }),
      request(2, { agent: 'typo' }),
      request(3, { agent: 'pi' }),
    ]);
    start(before);
    finish(before, 1, { scope: 'agent:typo', reason: 'No such model.' });
    const queue = unpack(JSON.parse(JSON.stringify(pack(before))));
    expect(start(queue)).toEqual([3]);
    expect(reasonOf(queue, 2)).toBe('No such model.');
    finish(queue, 3);
    expect(dispatch(queue, 1000)).toMatchObject([{ grant: { nonce: 'n2', probes: ['agent:typo'] } }]);
  });

  test('a restart ends the pause of the daily budget, but not a Retry-After', () => {
    const queue = queueOf({ sessions: 2 }, [request(1), request(2)]);
    start(queue);
    finish(queue, 1, { scope: 'daily-budget', reason: 'Spent.', retryAfterMs: 50_000 });
    finish(queue, 2, { scope: 'endpoint:openai', reason: 'Limited.', retryAfterMs: 9000 });
    configure(queue, queue.settings);
    for (const each of [request(3), request(4, { endpoint: 'other' })]) enqueue(queue, each);
    expect([start(queue, 8999), start(queue, 9000)]).toEqual([[4], [3]]);
  });
});

describe('hosts and holders', () => {
  test('a conversation waits for its host while that lives, and lets others pass', () => {
    const requests = [request(1, { holding: 'one' }), request(2, { host: 'one' }), request(3)];
    const queue = queueOf({ sessions: 9 }, requests, { one: 1, two: 9 });
    expect(start(queue)).toEqual([3]);
    expect(reasonOf(queue, 2)).toBe('Waiting for room on one.');
    reportHost(queue, { name: 'two', capacity: 9, state: 'alive' }, 60_000);
    expect(dispatch(queue, 60_001)).toMatchObject([{ grant: { nonce: 'n2', host: 'two' } }]);
  });

  test('a session that says it holds a slot is counted, even if it was thought to wait', () => {
    const queue = queueOf({}, [request(1), request(2), request(2, { holding: 'one' })]);
    expect(start(queue)).toEqual([]);
    expect(queueStatus(queue, 0)).toMatchObject({ running: [{ issue: 'acme/repo-1#2' }], waiting: 1 });
  });

  test("a new request withdraws its Issue's earlier one, and no other", () => {
    const queue = queueOf({}, [request(1), request(1, { repoId: 2, nonce: 'other' }), request(2)]);
    expect(removeReplaced(queue, request(1).ticket)).toEqual([]);
    expect(removeReplaced(queue, request(1, { nonce: 'new' }).ticket)).toMatchObject([{ nonce: 'n1' }]);
    expect(queue.waiting.map(({ nonce }) => nonce)).toEqual(['other', 'n2']);
  });
});

describe('what a sweep hints', () => {
  test('what is new, changed or gone', () => {
    expect(differences({ 1: 'same', 2: 'old', 3: 'gone' }, { 1: 'same', 2: 'new', 4: 'added' })).toEqual([2, 3, 4]);
  });

  test('an Issue that was read in the second of its change, once more', () => {
    const readAfter = (ms) => fingerprint([], '1970-01-01T00:00:00Z', ms);
    expect(readAfter(500)).not.toBe(readAfter(60_000));
    expect(readAfter(60_000)).toBe(readAfter(120_000));
  });
});

test('a host with a lease stays until a list lacks it, and one without must keep reporting', () => {
  const queue = queueOf({}, [], { leased: 1, drained: 1, alone: 1 });
  const hostsAt = (now) => {
    dispatch(queue, now);
    return Object.keys(queue.hosts);
  };
  queue.hosts.drained.drained = true;
  listHosts(queue, { leased: 2, drained: 1 }, 0);
  expect(hostsAt(60_000)).toEqual(['leased', 'drained', 'alone']);
  expect(hostsAt(600_000)).toEqual(['leased', 'drained']);
  expect(queue.hosts.leased.capacity).toBe(2);

  listHosts(queue, { other: 1 }, 600_000);
  expect(hostsAt(600_000)).toEqual(['drained', 'other']);
  listHosts(queue, { drained: 1 }, 600_000);
  expect(queue.hosts.drained.drained).toBe(true);
});
