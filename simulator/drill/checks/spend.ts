import { sumBy } from 'es-toolkit';
import { CALLS_PER_TURN } from '../agent-script.ts';
import { type Call, type IssueEvidence, nameOf } from '../evidence.ts';
import { PRICE } from '../fixtures.ts';
import { EXPECTED } from '../stories.ts';

/** The gateway's estimate is near what the scripted model reports, not equal to it. */
const ESTIMATE_MARGIN = 1.1;
/** An interrupted call is charged for the time that it sent nothing, which a frozen worker extends. This is two minutes. */
const SILENT_TOKENS = 6000;
const ROUNDING_USD = 1e-6;

export function* sessionsAreCountedOnce(issue: IssueEvidence): Iterable<string> {
  const [counted, needed] = [issue.recorded.sessions, EXPECTED[issue.plot].sessions];
  if (counted !== needed) yield `${nameOf(issue)} was charged ${counted} sessions, and needs ${needed}.`;
}

/**
 * Exact where no attempt was cut short. One that was may die with its last calls unsaved, or charge an estimate for a
 * call that the model never answered.
 */
export function* tokensTrackTheModel(issue: IssueEvidence): Iterable<string> {
  const { tokens } = issue.recorded;
  const billed = sumBy(issue.calls, (call) => call.tokens);
  const margin = attemptsCutShort(issue) * Math.max(0, ...issue.calls.map((call) => call.tokens));
  if (tokens >= billed - margin * CALLS_PER_TURN && tokens <= billed + margin * ESTIMATE_MARGIN) return;
  yield `${nameOf(issue)} was charged ${tokens} tokens, and the model reported ${billed}.`;
}

/** As with tokens, but input is stored before it is sent, so a crash can lose only output. */
export function* costTracksTheModel(issue: IssueEvidence): Iterable<string> {
  const ofOutput = (tokens: number): number => (tokens * PRICE.output) / 1e6;
  const costOf = (call: Call): number =>
    ((call.tokens - call.outputTokens) * PRICE.input) / 1e6 + ofOutput(call.outputTokens);
  const { calls, recorded } = issue;
  const billed = sumBy(calls, costOf);
  const cutShort = attemptsCutShort(issue);
  const lost = CALLS_PER_TURN * ofOutput(Math.max(0, ...calls.map((call) => call.outputTokens)));
  const added = ESTIMATE_MARGIN * Math.max(0, ...calls.map(costOf)) + ofOutput(SILENT_TOKENS);
  const excess = recorded.usd - billed;
  if (excess >= -cutShort * lost - ROUNDING_USD && excess <= cutShort * added + ROUNDING_USD) return;
  yield `${nameOf(issue)} was charged $${recorded.usd.toFixed(6)}, and the model's calls cost $${billed.toFixed(6)}.`;
}

function attemptsCutShort({ recorded, plot }: IssueEvidence): number {
  // A graph's fan-in is an attempt that has no session.
  return Math.max(0, recorded.attempts - recorded.sessions - (plot === 'graph' ? 1 : 0));
}
