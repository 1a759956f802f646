// Each of these throws the reason why a signal's or an Update's input is refused.

import type { Enqueue, Host, Queue, QueueSettings } from '../../core/queue/state.ts';
import { fieldsOf } from '../handling.ts';

export function requireRepo(input: unknown): string | undefined {
  if (input === undefined || input === null) return undefined;
  if (typeof input === 'string' && /^[\w.-]{1,100}\/[\w.-]{1,100}$/.test(input)) return input;
  throw new Error('its input must be nothing, or "OWNER/NAME" as a JSON string.');
}

export function requireHost({ hosts }: Queue, input: unknown): [name: string, host: Host] {
  const found = Object.entries(hosts).find(([name]) => name === input);
  if (found) return found;
  throw new Error(`its input must be one of the hosts: ${Object.keys(hosts).join(', ')}.`);
}

export function requireSettings(input: unknown): QueueSettings {
  const { limits, heartbeatTimeout, hostTimeout, backoff } = fieldsOf(input);
  const { sessions, sessions_per_repo, open_pull_requests, queue } = fieldsOf(limits);
  requireNumbers({ sessions, sessions_per_repo, open_pull_requests, queue, heartbeatTimeout, hostTimeout, backoff });
  return input as QueueSettings;
}

export function requireTicket({ ticket, repoNames }: Enqueue): void {
  const { repoId, number, session, rank, since, nonce, endpoint, agent = '', node = '', resources = [] } = ticket;
  requireNumbers({ repoId, number, session, rank, since });
  if ([nonce, endpoint, agent, node, ...resources, ...repoNames].some((text) => typeof text !== 'string'))
    throw new Error('Not a ticket.');
}

export function requireNumbers(fields: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(fields)) {
    if (typeof value !== 'number' || value < 0) throw new Error(`its ${name} is not a number of 0 or more.`);
  }
}
