import { issueId } from '../names.ts';
import type { Limits } from '../settings.ts';
import { byFairShare, whyWaiting } from './dispatch.ts';
import type { Queue, Ticket } from './state.ts';

const LISTED = 100;

export interface QueuePosition {
  issue: string;
  workflowId: string;
  place: number;
  reason: string;
}

/** The answer to the scheduler's `status` query. */
export interface QueueStatus {
  limits: Limits;
  paused: boolean;
  pausedRepos: string[];
  outages: { scope: string; reason: string; until: string }[];
  hosts: { name: string; capacity: number; running: number; drained: boolean }[];
  running: { issue: string; workflowId: string; host: string }[];
  waiting: number;
  /** How many slots it has handed out. */
  grants: number;
  next: QueuePosition[];
}

/** The order in which tickets would start, one after another, if nothing else arrived and nothing had to wait. */
export function expectedOrder(queue: Queue): Ticket[] {
  const order: Ticket[] = [];
  const lastServed = new Map<number, number>();
  const lastOf = (repoId: number): number => lastServed.get(repoId) ?? -1;
  for (const ofRank of Map.groupBy(queue.waiting, ({ rank }) => rank).values()) {
    const rounds = [...Map.groupBy(ofRank, ({ repoId }) => repoId)]
      .sort(([a], [b]) => lastOf(a) - lastOf(b) || byFairShare(queue, a, b))
      .flatMap(([, line]) => line.map((ticket, round) => ({ ticket, round })));
    for (const { ticket } of rounds.sort((a, b) => a.round - b.round))
      lastServed.set(ticket.repoId, order.push(ticket));
  }
  return order;
}

export function positionsOf(queue: Queue, workflowIds: string[], now: number): QueuePosition[] {
  const wanted = new Set(workflowIds);
  return expectedOrder(queue).flatMap((ticket, index) =>
    wanted.has(issueId(ticket)) ? [describePosition(queue, ticket, index, now)] : [],
  );
}

export function positionOf(queue: Queue, workflowId: string, now: number): QueuePosition | null {
  return positionsOf(queue, [workflowId], now)[0] ?? null;
}

export function queueStatus(queue: Queue, now: number): QueueStatus {
  const { settings, paused, pausedRepos, holders } = queue;
  return {
    limits: settings.limits,
    paused,
    pausedRepos,
    outages: Object.entries(queue.outages).map(([scope, { reason, until }]) => {
      return { scope, reason, until: new Date(until).toISOString() };
    }),
    hosts: Object.entries(queue.hosts).map(([name, { capacity, drained }]) => {
      return { name, capacity, drained, running: holders.filter(({ host }) => host === name).length };
    }),
    running: holders.map(({ ticket, host }) => ({ ...identify(queue, ticket), host })),
    waiting: queue.waiting.length,
    grants: queue.grants,
    next: expectedOrder(queue)
      .slice(0, LISTED)
      .map((ticket, index) => describePosition(queue, ticket, index, now)),
  };
}

export function queueSummary({ holders, waiting, paused, pausedRepos, outages }: Queue): string[] {
  return [
    `${holders.length} running, ${waiting.length} waiting.`,
    ...(paused ? ['Paused by the operator.'] : []),
    ...pausedRepos.map((repo) => `Paused by the operator: ${repo}.`),
    ...Object.values(outages).map(({ reason }) => reason),
  ];
}

function describePosition(queue: Queue, ticket: Ticket, index: number, now: number): QueuePosition {
  return { ...identify(queue, ticket), place: index + 1, reason: whyWaiting(queue, ticket, now) };
}

function identify(queue: Queue, ticket: Ticket): { issue: string; workflowId: string } {
  return { issue: `${queue.repos[ticket.repoId]?.names[0]}#${ticket.number}`, workflowId: issueId(ticket) };
}
