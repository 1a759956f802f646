import { parseCommand } from '../commands.ts';
import { acknowledgeCommand } from '../issue/acknowledgements.ts';
import { hasWork, type IssueRecord, isActive } from '../issue/record.ts';
import { sameName } from '../names.ts';
import type { Comment } from '../snapshot.ts';
import { oneLine } from '../wording/text.ts';
import {
  type Deferred,
  EVIDENCE_CLASSES,
  type Evidence,
  type EvidenceClass,
  ensureOutcome,
  LOGIN,
  lastDelivered,
  type Outcome,
  type OutcomePlanBlock,
  outcomeOf,
  type RecordedOutcomePlan,
  termsOf,
} from './outcome.ts';
import { VERDICTS } from './reading.ts';

const KEPT = { evidence: 50, plans: 20, deferred: 10 };
const MAX_TEXT = 500;

export type OutcomeCommand =
  | { name: 'show' }
  | { name: 'record'; class: EvidenceClass; verdict: string; events?: number | undefined; note: string }
  | { name: 'observe'; class: EvidenceClass; scope?: string | undefined }
  | ({ name: 'defer' } & Deferred)
  | { name: 'revise'; plan: OutcomePlanBlock | undefined };

const OUTCOME_USAGE =
  'After /control outcome comes: product met|missed events=N NOTE, recurrence not-recurred|recurred events=N NOTE, ' +
  'observe product|recurrence, defer IMPROVEMENT when: EVENT, or revise with a control-outcome block.';

/** What follows `/control outcome`. `plan` is the comment's block. */
export function parseOutcomeCommand(text: string, plan?: OutcomePlanBlock): OutcomeCommand | undefined {
  const [, first = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  const [second = '', third] = rest.split(/\s+/);
  const word = first.toLowerCase();
  const classOf = (name: string): EvidenceClass | undefined =>
    EVIDENCE_CLASSES.find((each) => each === name.toLowerCase());
  if (word === '' || word === 'show') return { name: 'show' };
  if (word === 'revise') return { name: 'revise', plan };
  if (word === 'defer') {
    const [improvement = '', revisitOn = ''] = rest.split(/\bwhen:/i, 2);
    return { name: 'defer', improvement, revisitOn };
  }
  const kind = classOf(word === 'observe' ? second : word);
  if (!kind) return undefined;
  if (word === 'observe') return { name: 'observe', class: kind, scope: third };
  const [, events, note = ''] = /^\S*\s*(?:events=(\d{1,15})(?:\s+|$))?(.*)$/is.exec(rest) ?? [];
  const verdict = second.toLowerCase();
  return { name: 'record', class: kind, verdict, events: events ? Number(events) : undefined, note };
}

export interface Speaker {
  id: string;
  by: string;
  at: string;
  /** The operator may record for any owner, and is named as having done so. */
  isOperator?: boolean;
  /** Which of the Issue's pull requests the evidence is of. By default the last that was merged. */
  round?: number | undefined;
}

/** These count whether or not there is a run, so they have a cursor of their own. */
export function readOutcomeCommands(record: IssueRecord, comments: Comment[]): void {
  for (const comment of comments) {
    const { id, by, at, body, plan, trusted, bot, onPull } = comment;
    const isNew = trusted && !onPull && hasWork(record) && id > (record.lastOutcomeComment ?? 0);
    const said = isNew ? parseCommand(body) : undefined;
    if (said?.name !== 'outcome') continue;
    record.lastOutcomeComment = id;
    const command = parseOutcomeCommand(said.text, plan);
    const refusal = bot
      ? "It is a bot's, and only a person can say whether a change worked."
      : command
        ? commandOutcome(record, command, { id: `comment-${id}`, by, at })
        : OUTCOME_USAGE;
    ensureOutcome(record).note = refusal && oneLine(`The outcome command from ${by} was refused. ${refusal}`, 1000);
    acknowledgeCommand(record, comment, refusal && oneLine(refusal, 1000));
  }
}

/** Carries out a trusted person's command. Returns why not. */
export function commandOutcome(record: IssueRecord, command: OutcomeCommand, speaker: Speaker): string | undefined {
  const { id, by, at, isOperator, round } = speaker;
  if (command.name === 'show') return undefined;
  if (command.name === 'defer') return defer(record, command);
  if (command.name === 'revise') {
    if (!command.plan) return 'To revise the plan, put a control-outcome block into the same comment.';
    if ('problems' in command.plan) return `The plan was not revised: ${command.plan.problems.join('; ')}`;
    if (command.plan.value.version === 1 && termsOf(outcomeOf(record)))
      return 'A version 2 plan cannot go back to version 1.';
    return void recordPlan(record, { ...command.plan.value, by, at, from: 'revision' });
  }

  const outcome = lastDelivered(record, round);
  if (!outcome) return 'Evidence is recorded once the pull request is merged.';
  const owner = termsOf(outcome)?.owner;
  // An API caller, a source or a bot that approved the Issue has no login to comment with.
  if (owner && LOGIN.test(owner) && !isOperator && !sameName(owner, by))
    return `Only the plan's owner, ${owner}, records its evidence.`;
  if (command.class === 'product' && outcome.plans.length === 0)
    return 'There is no plan whose criteria could be met. Give one with /control outcome revise.';
  if (command.name === 'observe') {
    if (isActive(record) || outcome !== lastDelivered(record))
      return 'A provider is asked only about the last merge, and not while a run is under way.';
    Object.assign(outcome, { asked: { id, class: command.class, scope: command.scope, by }, handoff: undefined });
    return undefined;
  }

  const { success, failure } = VERDICTS[command.class];
  const { verdict, events, note } = command;
  if (verdict !== success && verdict !== failure) return `The result for ${command.class} is ${success} or ${failure}.`;
  if (verdict === success && events === undefined)
    return 'Say how many eligible events there were: with none, nothing could have gone wrong, which is no success.';
  const result = verdict === success ? 'success' : 'failure';
  addEvidence(outcome, { class: command.class, result, events, note, by, at });
  return undefined;
}

export function addEvidence(outcome: Outcome, evidence: Evidence): void {
  const note = oneLine(evidence.note, MAX_TEXT);
  outcome.evidence = [...outcome.evidence, { ...evidence, note }].slice(-KEPT.evidence);
  delete outcome.handoff;
}

/** The first plan stays whatever follows, so that its terms can always be compared with the result. */
export function recordPlan(record: IssueRecord, plan: RecordedOutcomePlan): void {
  const { plans, evidence } = ensureOutcome(record);
  const criteriaOf = (each?: RecordedOutcomePlan): string =>
    JSON.stringify(each?.version === 2 ? [each.terms.success, each.terms.failure] : each?.text);
  if (criteriaOf(plan) !== criteriaOf(plans.at(-1)))
    for (const earlier of evidence) if (earlier.class === 'product') earlier.outdated = true;
  if (plans.push(plan) > KEPT.plans) plans.splice(1, 1);
}

export function defer(record: IssueRecord, given: Deferred): string | undefined {
  const [improvement, revisitOn] = [oneLine(given.improvement, 250), oneLine(given.revisitOn, 150)];
  if (!improvement || !revisitOn) return 'A deferred improvement must name the event on which it is revisited.';
  const { deferred } = ensureOutcome(record);
  if (deferred.some((known) => known.improvement === improvement)) return undefined;
  if (deferred.length >= KEPT.deferred) return `An Issue keeps at most ${KEPT.deferred} deferred improvements.`;
  return void deferred.push({ improvement, revisitOn });
}
