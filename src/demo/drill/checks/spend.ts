import { sumBy } from 'es-toolkit';
import { CALLS_PER_TURN } from '../agent-script.ts';
import type { Evidence } from '../evidence.ts';
import { ENDINGS } from '../stories.ts';
import { nameOf } from './check.ts';

/** The gateway's estimate is near what the scripted model reports, not equal to it. */
const ESTIMATE_MARGIN = 1.1;

export function* sessionsAreCountedOnce({ issues }: Evidence): Iterable<string> {
  for (const issue of issues) {
    const [counted, needed] = [issue.recorded.sessions, ENDINGS[issue.plot].sessions];
    if (counted !== needed) yield `${nameOf(issue)} was charged ${counted} sessions, and needs ${needed}.`;
  }
}

/**
 * Exact where no attempt was cut short. One that was may die with its last calls unsaved, or charge an estimate for a
 * call that the model never answered.
 */
export function* tokensTrackTheModel({ issues }: Evidence): Iterable<string> {
  for (const issue of issues) {
    const { attempts, sessions, tokens } = issue.recorded;
    const billed = sumBy(issue.calls, (call) => call.tokens);
    // A graph's fan-in is an attempt that has no session.
    const cutShort = Math.max(0, attempts - sessions - (issue.plot === 'graph' ? 1 : 0));
    const doubt = cutShort * Math.max(0, ...issue.calls.map((call) => call.tokens));
    if (tokens >= billed - doubt * CALLS_PER_TURN && tokens <= billed + doubt * ESTIMATE_MARGIN) continue;
    yield `${nameOf(issue)} was charged ${tokens} tokens, and the model reported ${billed}.`;
  }
}
