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
  /** That of each waiting ticket. */
  agents?: number[];
  /** A digit for each. */
  knowsOfPause?: string;
}

export function pack(queue: Queue): PackedQueue {
  const names = new Map<string, number>();
  const indexOf = (name: string): number => names.get(name) ?? names.set(name, names.size).size - 1;
  const waiting = queue.waiting.map((ticket): PackedTicket => {
    const { repoId, number, session, nonce, rank, since, endpoint, host, node, resources = [] } = ticket;
    const more = node === undefined && resources.length === 0 ? [] : [node ?? '', ...resources].map(indexOf);
    return [repoId, number, session, nonce, rank, since, indexOf(endpoint), host ? indexOf(host) : -1, ...more];
  });
  const agents = queue.waiting.map(({ agent }) => (agent === undefined ? -1 : indexOf(agent)));
  const knowsOfPause = queue.waiting.map((ticket) => Number(ticket.knowsOfPause === true)).join('');
  return { ...queue, names: [...names.keys()], waiting, agents, knowsOfPause };
}

export function unpack({ names, waiting, agents = [], knowsOfPause = '', ...rest }: PackedQueue): Queue {
  const tickets = waiting.map(([repoId, number, session, nonce, rank, since, endpoint, host, ...more]): Ticket => {
    const [node, ...resources] = more.map((index) => names[index] ?? '');
    const ticket = { repoId, number, session, nonce, rank, since, endpoint: names[endpoint] ?? '', host: names[host] };
    return node === undefined ? ticket : { ...ticket, ...(node && { node }), resources };
  });
  for (const [index, ticket] of tickets.entries()) {
    ticket.agent = names[agents[index] ?? -1];
    if (knowsOfPause[index] === '1') ticket.knowsOfPause = true;
  }
  return { ...rest, waiting: tickets };
}
