import * as fc from 'fast-check';
import { enqueue, release, reportHost, setPaused, setUnderway } from '../../core/queue/changes.ts';
import { dispatch } from '../../core/queue/dispatch.ts';
import { pack, unpack } from '../../core/queue/packing.ts';
import { NEW_WORK_RANK, newQueue } from '../../core/queue/state.ts';
import { expectedOrder } from '../../core/queue/view.ts';
import { queueSettings, request } from '../support/queue.ts';

const HOSTS = { one: 2, two: 3 };

const upTo = (max, min = 1) => fc.integer({ min, max });
const limits = fc.record({ sessions: upTo(6), sessions_per_repo: upTo(3), open_pull_requests: upTo(4) });
const ticket = fc.record({ repoId: upTo(3), rank: upTo(5, 0), since: upTo(5) });
const tickets = fc.array(ticket, { maxLength: 40, size: 'max' });
const events = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ join: ticket }) },
    { weight: 2, arbitrary: fc.record({ finish: fc.nat(), merged: fc.boolean() }) },
    { weight: 1, arbitrary: fc.record({ pause: fc.boolean(), repo: fc.constantFrom(undefined, 'acme/repo-1') }) },
  ),
  { maxLength: 60, size: 'max' },
);

const holds = (...property) => fc.assert(fc.property(...property), { seed: 20, numRuns: 150 });
const count = (list, which) => list.filter(which).length;

function queueOf(limits, tickets = []) {
  const queue = newQueue(queueSettings(limits));
  for (const [name, capacity] of Object.entries(HOSTS)) reportHost(queue, { name, capacity, state: 'started' }, 0);
  for (const [number, ticket] of tickets.entries()) enqueue(queue, request(number, ticket));
  return queue;
}

function apply(queue, event, number) {
  if (event.join) enqueue(queue, request(number, event.join));
  else if ('pause' in event) setPaused(queue, event.pause, event.repo);
  else if (queue.holders.length > 0) {
    const { ticket } = queue.holders[event.finish % queue.holders.length];
    release(queue, ticket, 0);
    setUnderway(queue, { ...ticket, underway: !event.merged });
  }
}

function runAll(queue) {
  const order = [];
  for (let granted = dispatch(queue, 0); granted.length > 0; granted = dispatch(queue, 0)) {
    for (const { ticket } of granted) {
      order.push(ticket);
      release(queue, ticket, 0);
      setUnderway(queue, { ...ticket, underway: false });
    }
  }
  return order;
}

test('no limit is passed, nothing paused starts, and no slot is idle while something could use it', async () => {
  await holds(limits, events, (limits, events) => {
    const queue = queueOf(limits);
    const isPaused = ({ repoId }) => queue.paused || queue.pausedRepos.includes(`acme/repo-${repoId}`);
    const runningIn = (repoId) => count(queue.holders, ({ ticket }) => ticket.repoId === repoId);
    const underwayIn = (repoId) => queue.underway[repoId]?.length ?? 0;
    const couldStart = (ticket) =>
      !isPaused(ticket) &&
      queue.holders.length < Math.min(limits.sessions, HOSTS.one + HOSTS.two) &&
      runningIn(ticket.repoId) < limits.sessions_per_repo &&
      (ticket.rank < NEW_WORK_RANK || underwayIn(ticket.repoId) < limits.open_pull_requests);

    for (const [number, event] of events.entries()) {
      apply(queue, event, number);
      for (const { ticket, grant } of dispatch(queue, 0)) {
        expect(isPaused(ticket)).toBe(false);
        expect(queue.holders.length).toBeLessThanOrEqual(limits.sessions);
        expect(runningIn(ticket.repoId)).toBeLessThanOrEqual(limits.sessions_per_repo);
        expect(count(queue.holders, ({ host }) => host === grant.host)).toBeLessThanOrEqual(HOSTS[grant.host]);
        if (ticket.rank >= NEW_WORK_RANK)
          expect(underwayIn(ticket.repoId)).toBeLessThanOrEqual(limits.open_pull_requests);
      }
      expect(queue.waiting.filter(couldStart)).toEqual([]);
    }
  });
});

test('every ticket starts once, however often it is sent, and by rank and age within its repository', async () => {
  await holds(limits, tickets, (limits, tickets) => {
    const queue = queueOf({ ...limits, open_pull_requests: 100 }, tickets);
    for (const [number, ticket] of tickets.entries()) enqueue(queue, request(number, ticket));
    const byRepo = (a, b) => a.repoId - b.repoId;
    const expected = tickets
      .map((ticket, number) => request(number, ticket).ticket)
      .sort((a, b) => byRepo(a, b) || a.rank - b.rank || a.since - b.since);
    expect(runAll(queue).sort(byRepo)).toEqual(expected);
  });
});

test('no repository is served twice while another of the same rank waits', async () => {
  await holds(tickets, (tickets) => {
    const order = runAll(queueOf({}, tickets));
    for (const [index, { repoId, rank }] of order.entries()) {
      const later = order.slice(index + 1).filter((other) => other.rank === rank);
      const again = later.findIndex((other) => other.repoId === repoId);
      if (again >= 0) expect(again + 1).toBe(new Set(later.map((other) => other.repoId)).size);
    }
  });
});

test('with one slot, the places are the order in which sessions start', async () => {
  await holds(tickets, tickets, (earlier, tickets) => {
    const queue = queueOf({}, earlier);
    runAll(queue);
    for (const [number, ticket] of tickets.entries()) enqueue(queue, request(number, ticket));
    expect(expectedOrder(queue)).toEqual(runAll(queue));
  });
});

test('a queue comes through packing and JSON unchanged', async () => {
  const placed = fc.record({
    endpoint: fc.constantFrom('openai', 'one'),
    host: fc.constantFrom(undefined, 'one', 'two'),
  });
  await holds(limits, tickets, fc.array(placed, { minLength: 40, maxLength: 40 }), (limits, tickets, places) => {
    const queue = queueOf(
      limits,
      tickets.map((ticket, index) => ({ ...ticket, ...places[index] })),
    );
    dispatch(queue, 0);
    expect(unpack(JSON.parse(JSON.stringify(pack(queue))))).toEqual(queue);
  });
});
