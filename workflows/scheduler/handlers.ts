import { defineQuery, defineSignal, defineUpdate, log, setHandler } from '@temporalio/workflow';
import { messageOf } from '../../core/errors.ts';
import {
  ENQUEUE_UPDATE,
  PLACE_QUERY,
  PLACES_QUERY,
  ROLL_CALL_SIGNAL,
  SCHEDULER_SIGNALS,
  SESSION_SIGNALS,
  STATUS_QUERY,
} from '../../core/messages.ts';
import {
  configure,
  endOutage,
  enqueue,
  isForerunner,
  nameRepo,
  release,
  reportHost,
  setPaused,
  setUnderway,
  withdrawOthers,
} from '../../core/queue/changes.ts';
import { whyWaiting } from '../../core/queue/dispatch.ts';
import type {
  Admission,
  Enqueue,
  HostReport,
  QueueSettings,
  Release,
  RepoNames,
  Underway,
} from '../../core/queue/state.ts';
import { placeOf, placesOf, queueStatus } from '../../core/queue/view.ts';
import { noteUnknownSignals } from '../unknown-signals.ts';
import type { Desk } from './desk.ts';

export function listen(desk: Desk): void {
  listenToOperators(desk);
  listenToControl(desk);
  setHandler(defineUpdate<Admission[], [Enqueue[]]>(ENQUEUE_UPDATE), (requests) => admit(desk, requests), {
    validator: (requests) => requests.forEach(requireTicket),
  });
}

/** A signal that cannot be applied leaves a note, and never fails the workflow. */
function on<Input>(
  desk: Desk,
  signal: keyof typeof SCHEDULER_SIGNALS,
  description: string,
  apply: (input: Input) => void,
): void {
  const handler = (input: Input): void => {
    try {
      apply(input);
    } catch (error) {
      desk.note = `A ${signal} signal was ignored: ${messageOf(error)}`;
    }
    desk.changed = true;
  };
  setHandler(defineSignal<[Input]>(SCHEDULER_SIGNALS[signal]), handler, { description });
}

function listenToOperators(desk: Desk): void {
  const { queue } = desk;
  on(desk, 'pause', 'Start no more sessions: any, or those of "OWNER/NAME"', (repo) =>
    setPaused(queue, true, repoIn(repo)),
  );
  on(desk, 'resume', 'Undo the global pause, or that of "OWNER/NAME"', (repo) => setPaused(queue, false, repoIn(repo)));
  on(desk, 'drain', 'Move the sessions off "HOST", and give it no more until it restarts', (name) => {
    const [, host] = Object.entries(queue.hosts).find(([known]) => known === name) ?? [];
    if (!host) throw new Error(`its input must be one of the hosts: ${Object.keys(queue.hosts).join(', ')}.`);
    host.drained = true;
    for (const holder of queue.holders) if (holder.host === name) desk.send(holder.ticket, SESSION_SIGNALS.handOver);
  });
  noteUnknownSignals('pause, resume or drain', (note) => {
    desk.note = note;
    desk.changed = true;
  });
  setHandler(defineQuery(STATUS_QUERY), () => ({ ...queueStatus(queue, Date.now()), note: desk.note }), {
    description: 'Limits, pauses, hosts, who runs and who is next',
  });
  setHandler(defineQuery<unknown, [string]>(PLACE_QUERY), (workflowId) => placeOf(queue, workflowId, Date.now()), {
    description: "An Issue's place in the queue, given its workflow id",
  });
  setHandler(defineQuery<unknown, [string[]]>(PLACES_QUERY), (ids) => placesOf(queue, ids, Date.now()), {
    description: 'The same, for a list of workflow ids',
  });
}

function repoIn(input: unknown): string | undefined {
  if (input === undefined || input === null) return undefined;
  if (typeof input === 'string' && /^[\w.-]{1,100}\/[\w.-]{1,100}$/.test(input)) return input;
  throw new Error('its input must be nothing, or "OWNER/NAME" as a JSON string.');
}

function listenToControl(desk: Desk): void {
  const { queue } = desk;
  on<QueueSettings>(desk, 'configure', 'From a worker that starts', (settings) => {
    const { sessions, sessions_per_repo, open_pull_requests, queue: entries } = settings.limits;
    const { heartbeatTimeout, hostTimeout, backoff } = settings;
    requireNumbers({
      sessions,
      sessions_per_repo,
      open_pull_requests,
      entries,
      heartbeatTimeout,
      hostTimeout,
      backoff,
    });
    configure(queue, settings);
  });
  on<HostReport>(desk, 'host', 'From a worker, to show that it lives', (report) => {
    if (typeof report.name !== 'string') throw new Error('it names no host.');
    requireNumbers({ capacity: report.capacity });
    reportHost(queue, report, Date.now());
  });
  on<Underway>(desk, 'underway', 'From an Issue, about its pull request', (change) => {
    requireNumbers({ repoId: change.repoId, number: change.number });
    setUnderway(queue, change);
  });
  on<RepoNames>(desk, 'repository', "From a sweep, about a repository's names", (repo) => {
    requireNumbers({ repoId: repo.repoId });
    nameRepo(queue, repo);
  });
  on<Release>(desk, 'release', 'From a session that needs its slot no longer', (what) => {
    if (what.outage && !queue.outages[what.outage.scope]) log.warn(what.outage.reason);
    release(queue, what, Date.now());
  });
  on<{ scope: string; nonce: string }>(
    desk,
    'recovered',
    'From a session that found an outage over',
    ({ scope, nonce }) => {
      if (endOutage(queue, scope, nonce, Date.now())) log.info(`The pause of ${scope} is over.`);
    },
  );
}

function requireNumbers(fields: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(fields)) {
    if (typeof value !== 'number' || value < 0) throw new Error(`its ${name} is not a number of 0 or more.`);
  }
}

function requireTicket({ ticket, repoNames }: Enqueue): void {
  const { repoId, number, session, rank, since, nonce, endpoint, agent = '', node = '', resources = [] } = ticket;
  requireNumbers({ repoId, number, session, rank, since });
  if ([nonce, endpoint, agent, node, ...resources, ...repoNames].some((text) => typeof text !== 'string'))
    throw new Error('Not a ticket.');
}

function admit(desk: Desk, requests: Enqueue[]): Admission[] {
  const { queue } = desk;
  const refusals = requests.map((request) => join(desk, request));
  desk.grantSlots();
  desk.changed = true;
  return requests.map(({ ticket }, index): Admission => {
    const refusal = refusals[index];
    if (refusal) return { admitted: false, waiting: refusal };
    const holds = queue.holders.some((holder) => holder.ticket.nonce === ticket.nonce);
    return holds ? { admitted: true } : { admitted: true, waiting: whyWaiting(queue, ticket, Date.now()) };
  });
}

/** Returns why not, when the queue is full. */
function join(desk: Desk, request: Enqueue): string | undefined {
  const { queue } = desk;
  const { ticket } = request;
  // Should this request be the stale one, having come late, the session that waits asks again.
  for (const other of withdrawOthers(queue, ticket)) desk.send(other, ROLL_CALL_SIGNAL);
  // Granted a slot that it did not ask for, a session releases it: so it frees what a terminated forerunner held.
  for (const { ticket: held, host } of queue.holders) {
    if (!isForerunner(held, ticket)) continue;
    desk.send(held, SESSION_SIGNALS.grant, { nonce: held.nonce, host, probes: [] });
  }
  return enqueue(queue, request);
}
