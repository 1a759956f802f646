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
  ...nodeAndResources: number[],
];

/** A queue small enough for one payload: tickets as tuples, with each name written once. */
export interface PackedQueue extends Omit<Queue, 'waiting'> {
  names: string[];
  waiting: PackedTicket[];
}

export function pack(queue: Queue): PackedQueue {
  const names = new Map<string, number>();
  const indexOf = (name: string): number => names.get(name) ?? names.set(name, names.size).size - 1;
  const waiting = queue.waiting.map((ticket): PackedTicket => {
    const { repoId, number, session, nonce, rank, since, endpoint, host, node, resources = [] } = ticket;
    const more = node === undefined ? [] : [node, ...resources].map(indexOf);
    return [repoId, number, session, nonce, rank, since, indexOf(endpoint), host ? indexOf(host) : -1, ...more];
  });
  return { ...queue, names: [...names.keys()], waiting };
}

export function unpack({ names, waiting, ...rest }: PackedQueue): Queue {
  const tickets = waiting.map(([repoId, number, session, nonce, rank, since, endpoint, host, ...more]): Ticket => {
    const [node, ...resources] = more.map((index) => names[index] ?? '');
    const ticket = { repoId, number, session, nonce, rank, since, endpoint: names[endpoint] ?? '', host: names[host] };
    return node === undefined ? ticket : { ...ticket, node, resources };
  });
  return { ...rest, waiting: tickets };
}
