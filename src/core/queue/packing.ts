import type { Queue, Ticket } from './state.ts';

type PackedTicket = [
  repoId: number,
  number: number,
  session: number,
  nonce: string,
  rank: number,
  since: number,
  endpoint: number,
  host: number,
];

/** A queue small enough for one payload: tickets as tuples, with each name written once. */
export interface PackedQueue extends Omit<Queue, 'waiting'> {
  names: string[];
  waiting: PackedTicket[];
}

export function pack(queue: Queue): PackedQueue {
  const names = [...new Set(queue.waiting.flatMap(({ endpoint, host }) => (host ? [endpoint, host] : [endpoint])))];
  const waiting = queue.waiting.map(({ repoId, number, session, nonce, rank, since, endpoint, host }): PackedTicket => {
    return [repoId, number, session, nonce, rank, since, names.indexOf(endpoint), host ? names.indexOf(host) : -1];
  });
  return { ...queue, names, waiting };
}

export function unpack({ names, waiting, ...rest }: PackedQueue): Queue {
  const tickets = waiting.map(([repoId, number, session, nonce, rank, since, endpoint, host]): Ticket => {
    return { repoId, number, session, nonce, rank, since, endpoint: names[endpoint] ?? '', host: names[host] };
  });
  return { ...rest, waiting: tickets };
}
