import { MAX_QUEUE } from '../../core/queue/state.ts';

/** The ranks of work that has started, and of new work by priority. */
export const [REPAIR, HIGH, NORMAL, LOW] = [1, 3, 4, 5];

export function queueSettings(limits = {}, more = {}) {
  const defaults = { sessions: 1, sessions_per_repo: 100, open_pull_requests: 100, queue: MAX_QUEUE };
  return { limits: { ...defaults, ...limits }, heartbeatTimeout: 10_000, hostTimeout: 60_000, backoff: 1000, ...more };
}

/** A request from Issue `number` of repository 1, `acme/repo-1`. A lower number is older. */
export function request(number, { holding, ...more } = {}) {
  const { repoId = 1 } = more;
  const ticket = { repoId, number, session: 1, nonce: `n${number}`, rank: NORMAL, since: number, endpoint: 'openai' };
  return { ticket: { ...ticket, host: undefined, ...more }, repoNames: [`acme/repo-${repoId}`], holding };
}
