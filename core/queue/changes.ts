import { backoff } from '../backoff.ts';
import { issueId } from '../names.ts';
import { formatCount } from '../wording/text.ts';
import {
  type Enqueue,
  type HostReport,
  NEW_WORK_RANK,
  type Outage,
  type Queue,
  type QueueSettings,
  RESERVED_ROOM,
  type Release,
  type RepoNames,
  type Ticket,
  type Underway,
} from './state.ts';

const REMEMBERED_SUSPECTS = 20;

/** Adds a ticket unless it is there already. Returns why not, when the queue is full. */
export function enqueue(queue: Queue, { ticket, repoNames, holding }: Enqueue): string | undefined {
  const { nonce, repoId } = ticket;
  if (queue.holders.some((holder) => holder.ticket.nonce === nonce)) return undefined;
  if (holding) queue.waiting = queue.waiting.filter((other) => other.nonce !== nonce);
  else if (queue.waiting.some((other) => other.nonce === nonce)) return undefined;
  const cap = queue.settings.limits.queue;
  if (!holding && queue.waiting.length >= cap + (isNewWork(queue, ticket) ? 0 : RESERVED_ROOM)) {
    return `The queue is full at ${formatCount(cap)} entries (limits.queue). It joins once there is room.`;
  }

  // The names that are known go first: a session may have waited through a rename.
  nameRepo(queue, { repoId, names: [...(queue.repos[repoId]?.names ?? []), ...repoNames] });
  if (holding) takeSlot(queue, ticket, holding);
  else queue.waiting.splice(queue.waiting.findLastIndex((other) => inOrder(other, ticket)) + 1, 0, ticket);
  return undefined;
}

export function isNewWork(queue: Queue, { rank, repoId, number }: Ticket): boolean {
  return rank >= NEW_WORK_RANK && !queue.underway[repoId]?.includes(number);
}

/** An Issue has one session of its own at a time, and so has each of its nodes. */
export function isReplacedBy(other: Ticket, { repoId, number, node, nonce }: Ticket): boolean {
  return other.number === number && other.repoId === repoId && other.node === node && other.nonce !== nonce;
}

/** Removes the waiting tickets that this one replaces, and returns them. */
export function removeReplaced(queue: Queue, ticket: Ticket): Ticket[] {
  const others = queue.waiting.filter((other) => isReplacedBy(other, ticket));
  if (others.length > 0) queue.waiting = queue.waiting.filter((other) => !others.includes(other));
  return others;
}

/** The first name is the one to show. Earlier names stay, so that a pause survives a rename. */
export function nameRepo(queue: Queue, { repoId, names }: RepoNames): void {
  const { names: earlier = [], servedAt = 0 } = queue.repos[repoId] ?? {};
  queue.repos[repoId] = { names: [...new Set([...names, ...earlier].map((name) => name.toLowerCase()))], servedAt };
}

/** GitHub dates labels to the second; within one, the older Issue goes first. */
function inOrder(a: Ticket, b: Ticket): boolean {
  return (a.rank - b.rank || a.since - b.since || a.number - b.number) <= 0;
}

export function takeSlot(queue: Queue, ticket: Ticket, host: string): void {
  queue.holders.push({ ticket, host });
  setUnderway(queue, { ...ticket, underway: true });
}

/** Gives up a slot or a position in the queue. */
export function release(queue: Queue, { nonce, outage }: Release, now: number): void {
  const holder = queue.holders.find(({ ticket }) => ticket.nonce === nonce);
  if (outage && holder) beginOutage(queue, outage, holder.ticket, now);
  queue.holders = queue.holders.filter(({ ticket }) => ticket.nonce !== nonce);
  queue.waiting = queue.waiting.filter((ticket) => ticket.nonce !== nonce);
  for (const pause of Object.values(queue.outages)) if (pause.probe === nonce) delete pause.probe;
}

function beginOutage(queue: Queue, { scope, reason, retryAfterMs }: Outage, ticket: Ticket, now: number): void {
  const pause = queue.outages[scope];
  // Sessions that ran side by side meet one outage, so only a failed probe lengthens the wait.
  const failures = pause ? pause.failures + (pause.probe === ticket.nonce ? 1 : 0) : 1;
  const notBefore = Math.max(pause?.notBefore ?? 0, now + (retryAfterMs ?? 0));
  const until = Math.max(notBefore, now + backoff(queue.settings.backoff, failures));
  const suspects = [...new Set([...(pause?.suspects ?? []), issueId(ticket)])].slice(-REMEMBERED_SUSPECTS);
  // This drops a probe that is still running: it must neither end the longer wait nor keep the next probe out.
  queue.outages[scope] = { reason, failures, notBefore, until, suspects };
}

/** A restart or a reload may have brought a new key or a larger budget, so every outage is worth a try. */
export function configure(queue: Queue, settings: QueueSettings): void {
  queue.settings = settings;
  delete queue.outages['daily-budget'];
  for (const pause of Object.values(queue.outages)) pause.until = pause.notBefore;
}

/** Only the probe may end an outage: the success of an earlier call could cut a `Retry-After` short. */
export function endOutage(queue: Queue, scope: string, nonce: string, now: number): boolean {
  const pause = queue.outages[scope];
  return pause?.probe === nonce && pause.until <= now && delete queue.outages[scope];
}

export function reportHost(queue: Queue, { name, capacity, state }: HostReport, now: number): void {
  if (state === 'leaving') {
    delete queue.hosts[name];
    return;
  }
  queue.hosts[name] = { capacity, seenAt: now, drained: state === 'alive' && (queue.hosts[name]?.drained ?? false) };
  if (state === 'started') delete queue.outages[`host:${name}`];
}

export function listHosts(queue: Queue, capacities: Record<string, number>, now: number): void {
  const silentSince = now - queue.settings.hostTimeout - 1;
  for (const host of Object.values(queue.hosts))
    if (host.hasLease) Object.assign(host, { hasLease: false, seenAt: silentSince });
  for (const [name, capacity] of Object.entries(capacities))
    queue.hosts[name] = { capacity, seenAt: now, drained: queue.hosts[name]?.drained ?? false, hasLease: true };
}

export function forgetLostHosts(queue: Queue, now: number): void {
  for (const [name, { seenAt, drained, hasLease }] of Object.entries(queue.hosts)) {
    // A drained host stays known for longer, or a short silence would put it back to work.
    if (hasLease || now - seenAt <= queue.settings.hostTimeout * (drained ? 1000 : 1)) continue;
    delete queue.hosts[name];
    delete queue.outages[`host:${name}`];
  }
}

export function setUnderway(queue: Queue, { repoId, number, underway }: Underway): void {
  const others = (queue.underway[repoId] ?? []).filter((other) => other !== number);
  queue.underway[repoId] = underway ? [...others, number] : others;
}

export function setPaused(queue: Queue, paused: boolean, repo: string | undefined): void {
  if (repo === undefined) {
    queue.paused = paused;
    return;
  }
  const name = repo.toLowerCase();
  const aliases = Object.values(queue.repos).find(({ names }) => names.includes(name))?.names ?? [name];
  queue.pausedRepos = [...queue.pausedRepos.filter((other) => !aliases.includes(other)), ...(paused ? [name] : [])];
}
