import { short } from '../names.ts';
import { plural } from '../wording/text.ts';
import { type EvidenceClass, type Outcome, termsOf } from './outcome.ts';

export const EVIDENCE_STATES = [
  'none',
  'proven',
  'not-proven',
  'pending',
  'unavailable',
  'not-recurred',
  'recurred',
  'met',
  'missed',
] as const;
type State = (typeof EVIDENCE_STATES)[number];

export const VERDICTS = {
  recurrence: { success: 'not-recurred', failure: 'recurred' },
  product: { success: 'met', failure: 'missed' },
} as const;

export interface Standing {
  state: State;
  detail: string;
}

/** The three classes of evidence. None is ever inferred from another. */
export interface Reading {
  prevention: Standing;
  recurrence: Standing;
  product: Standing;
  windowEnds: string | null;
  /** The plan's action, once evidence is unavailable. */
  action: string | null;
}

/** Time alone changes the answer, so nothing has to wake up when the window closes. */
export function readOutcome(outcome: Outcome, now: number): Reading {
  const terms = termsOf(outcome);
  const ends = terms && outcome.delivered ? Date.parse(outcome.delivered.at) + terms.window : undefined;
  const isClosed = ends !== undefined && now >= ends;
  const [recurrence, product] = [standing(outcome, 'recurrence', isClosed), standing(outcome, 'product', isClosed)];
  const isLacking = [recurrence, product].some(({ state }) => state === 'unavailable');
  return {
    prevention: prevention(outcome),
    recurrence,
    product,
    windowEnds: ends === undefined ? null : new Date(ends).toISOString(),
    action: isLacking ? (terms?.if_unavailable ?? null) : null,
  };
}

function prevention({ prevention: seen, delivered }: Outcome): Standing {
  if (!seen) return { state: 'none', detail: 'No reproduction was run.' };
  const detail = `${seen.command} ${seen.onBase} on ${short(seen.baseSha)}, and ${seen.onHead} on ${short(seen.headSha)}.`;
  if (delivered && delivered.headSha !== seen.headSha)
    return { state: 'not-proven', detail: `${detail} That is not the head that was merged.` };
  return { state: seen.proven ? 'proven' : 'not-proven', detail };
}

function standing({ evidence }: Outcome, kind: EvidenceClass, isClosed: boolean): Standing {
  const ofClass = evidence.filter((each) => each.class === kind && !each.outdated);
  // A success with no eligible events is no evidence.
  const counting = ofClass.findLast(({ result, events }) => result === 'failure' || (events ?? 0) > 0);
  const shown = counting ?? ofClass.at(-1);
  const events = shown?.events === undefined ? '' : `, from ${plural(shown.events, 'eligible event')}`;
  const said = shown && `Recorded by ${shown.by} on ${shown.at.slice(0, 10)}${events}. ${shown.note}`.trim();
  const failure = counting?.result === 'success' && ofClass.findLast(({ result }) => result === 'failure');
  const before = failure
    ? ` On ${failure.at.slice(0, 10)}, ${failure.by} had recorded: ${VERDICTS[kind].failure}.`
    : '';
  if (counting) return { state: VERDICTS[kind][counting.result], detail: `${said}${before}` };
  return { state: isClosed ? 'unavailable' : 'pending', detail: said ?? 'No evidence has been recorded.' };
}
