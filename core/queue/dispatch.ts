import { issueId } from '../names.ts';
import { plural } from '../wording/text.ts';
import { forgetLostHosts, isNewWork, takeSlot } from './changes.ts';
import type { Grant, Queue, Ticket } from './state.ts';

/** Hands out every slot that can be handed out now. */
export function dispatch(queue: Queue, now: number): { ticket: Ticket; grant: Grant }[] {
  forgetLostHosts(queue, now);
  const granted: { ticket: Ticket; grant: Grant }[] = [];
  for (let next = nextToStart(queue, now); next; next = nextToStart(queue, now)) {
    const { ticket, host } = next;
    const scopes = ['daily-budget', `endpoint:${ticket.endpoint}`, `agent:${ticket.agent}`, `host:${host}`];
    const probed = Object.entries(queue.outages).filter(([scope]) => scopes.includes(scope));
    for (const [, pause] of probed) pause.probe = ticket.nonce;
    queue.waiting.splice(queue.waiting.indexOf(ticket), 1);
    queue.grants += 1;
    queue.repos[ticket.repoId] = { names: [], ...queue.repos[ticket.repoId], servedAt: queue.grants };
    takeSlot(queue, ticket, host);
    granted.push({ ticket, grant: { nonce: ticket.nonce, host, probes: probed.map(([scope]) => scope) } });
  }
  return granted;
}

/** The best rank wins. Within it the least served repository goes first, and within that the oldest ticket. */
function nextToStart(queue: Queue, now: number): { ticket: Ticket; host: string } | undefined {
  if (queue.paused || whyAllWait(queue, now)) return undefined;
  const firsts = new Map<number, { ticket: Ticket; host: string }>();
  const closedRepos = new Set(
    Object.keys(queue.repos)
      .map(Number)
      .filter((repoId) => operatorsPause(queue, repoId) ?? whyRepoWaits(queue, repoId)),
  );
  const locked = new Set(queue.holders.flatMap(({ ticket }) => ticket.resources ?? []));
  let rank: number | undefined;
  for (const ticket of queue.waiting) {
    if (rank !== undefined && ticket.rank > rank) break;
    if (firsts.has(ticket.repoId) || closedRepos.has(ticket.repoId)) continue;
    if (isBehindReviews(queue, ticket) || outageOf(queue, ticket, now)) continue;
    const host = hostFor(queue, ticket, now);
    if (!host) continue;
    const isLockedOut = ticket.resources?.some((resource) => locked.has(resource));
    // Reserve its locks against later tickets, or one that needs two might never find both free.
    if (isLockedOut) for (const resource of ticket.resources ?? []) locked.add(resource);
    if (isLockedOut) continue;
    rank = ticket.rank;
    firsts.set(ticket.repoId, { ticket, host });
  }
  return [...firsts.values()].sort((a, b) => byFairShare(queue, a.ticket.repoId, b.ticket.repoId))[0];
}

export function byFairShare(queue: Queue, a: number, b: number): number {
  const servedAt = (repoId: number): number => queue.repos[repoId]?.servedAt ?? 0;
  return runningIn(queue, a) - runningIn(queue, b) || servedAt(a) - servedAt(b);
}

export function whyWaiting(queue: Queue, ticket: Ticket, now: number): string {
  // What only a person can end comes before what ends by itself.
  return (
    operatorsPause(queue, ticket.repoId) ??
    outageOf(queue, ticket, now) ??
    whyBehindReviews(queue, ticket) ??
    whyLockedOut(queue, ticket) ??
    whyAllWait(queue, now) ??
    whyRepoWaits(queue, ticket.repoId) ??
    `Waiting for room on ${ticket.host ?? 'a host'}.`
  );
}

/** Whether a pause or an outage is why it waits. */
export function isPaused(queue: Queue, ticket: Ticket, now: number): boolean {
  const scopes = ['daily-budget', `endpoint:${ticket.endpoint}`, `agent:${ticket.agent}`];
  if (operatorsPause(queue, ticket.repoId) || scopes.some((scope) => queue.outages[scope])) return true;
  return Object.keys(queue.outages).some((scope) => scope.startsWith('host:')) && workingHosts(queue, now).length === 0;
}

function whyLockedOut({ holders, waiting }: Queue, ticket: Ticket): string | undefined {
  if (!ticket.resources?.length) return undefined;
  const ahead = [...holders.map((holder) => holder.ticket), ...waiting.slice(0, Math.max(0, waiting.indexOf(ticket)))];
  const taken = ticket.resources.find((resource) => ahead.some(({ resources }) => resources?.includes(resource)));
  return taken && `Waiting for the resource "${taken}". Another job has locked it.`;
}

function whyAllWait(queue: Queue, now: number): string | undefined {
  const { sessions } = queue.settings.limits;
  if (queue.holders.length >= sessions) return `Waiting for one of ${plural(sessions, 'slot')} (limits.sessions).`;
  const hosts = workingHosts(queue, now);
  if (hosts.some((host) => roomOn(queue, host) > 0)) return undefined;
  if (hosts.length > 0) return 'Waiting for room on a host (host.capacity).';
  const [unfit] = Object.keys(queue.hosts).flatMap((name) => pausedBy(queue, `host:${name}`, now) ?? []);
  return unfit ?? 'No host is taking sessions: every machine that runs agents is down or drained.';
}

function operatorsPause({ paused, pausedRepos, repos }: Queue, repoId: number): string | undefined {
  if (paused) return 'The operator has paused the queue.';
  const isPaused = repos[repoId]?.names.some((name) => pausedRepos.includes(name));
  return isPaused ? 'The operator has paused this repository.' : undefined;
}

function whyRepoWaits(queue: Queue, repoId: number): string | undefined {
  const limit = queue.settings.limits.sessions_per_repo;
  if (runningIn(queue, repoId) < limit) return undefined;
  return `Waiting for one of this repository's ${plural(limit, 'slot')} (limits.sessions_per_repo).`;
}

function whyBehindReviews(queue: Queue, ticket: Ticket): string | undefined {
  if (!isBehindReviews(queue, ticket)) return undefined;
  const limit = queue.settings.limits.open_pull_requests;
  return `New work waits at ${plural(limit, 'pull request')} open or under way (limits.open_pull_requests).`;
}

export function isBehindReviews(queue: Queue, ticket: Ticket): boolean {
  const underway = queue.underway[ticket.repoId] ?? [];
  return underway.length >= queue.settings.limits.open_pull_requests && isNewWork(queue, ticket);
}

function outageOf(queue: Queue, ticket: Ticket, now: number): string | undefined {
  return (
    pausedBy(queue, 'daily-budget', now) ??
    pausedBy(queue, `endpoint:${ticket.endpoint}`, now, ticket) ??
    pausedBy(queue, `agent:${ticket.agent}`, now)
  );
}

/** Once its time is up, an outage lets one session through to try. */
function pausedBy(queue: Queue, scope: string, now: number, ticket?: Ticket): string | undefined {
  const pause = queue.outages[scope];
  if (!pause) return undefined;
  if (pause.probe || pause.until > now) return pause.reason;
  const letsOthersTry =
    ticket && pause.until + queue.settings.backoff > now && pause.suspects.includes(issueId(ticket));
  return letsOthersTry ? pause.reason : undefined;
}

/** The next moment at which time alone may let a session start. */
export function nextOutageRetry(queue: Queue, now: number): number {
  const moments = Object.values(queue.outages).flatMap(({ until }) => [until, until + queue.settings.backoff]);
  return Math.min(...moments.filter((moment) => moment > now));
}

function workingHosts(queue: Queue, now: number): string[] {
  return Object.keys(queue.hosts).filter(
    (name) => !queue.hosts[name]?.drained && !pausedBy(queue, `host:${name}`, now),
  );
}

/** A conversation waits for the host that has its workspace, as long as that host works. */
function hostFor(queue: Queue, ticket: Ticket, now: number): string | undefined {
  const hosts = workingHosts(queue, now);
  const candidates = ticket.host && hosts.includes(ticket.host) ? [ticket.host] : hosts;
  return candidates.filter((host) => roomOn(queue, host) > 0).sort((a, b) => roomOn(queue, b) - roomOn(queue, a))[0];
}

function roomOn(queue: Queue, name: string): number {
  return (queue.hosts[name]?.capacity ?? 0) - queue.holders.filter(({ host }) => host === name).length;
}

function runningIn(queue: Queue, repoId: number): number {
  return queue.holders.filter(({ ticket }) => ticket.repoId === repoId).length;
}
