import { emptyOutcome, type Outcome, outcomeOf } from '../contract/outcome.ts';
import { readOutcome, type Standing } from '../contract/reading.ts';
import type { IssueRecord } from '../issue/record.ts';
import { short } from '../names.ts';
import { challengerOf, recheckVerdict } from './challenge.ts';
import { codeBlock, plain } from './markdown.ts';
import { bullets, formatDuration, formatTime, paragraphs, plural } from './text.ts';

const MATERIAL = ' _(A material change needs extra care: Control never merges one until a person approves it.)_';

/** Goal, Bet, route, challenge and plan, in a few lines. */
export function contractSection(record: IssueRecord): string {
  const { route, challenge } = record.work;
  const outcome = outcomeOf(record);
  const { goal, constraints, bet } = outcome?.intent ?? {};
  const findings = challenge?.findings === undefined ? 'under way' : plural(challenge.findings, 'finding');
  const recheck = challenge?.recheck;
  const lines = bullets([
    goal && `**Goal:** ${plain(goal)}`,
    constraints && `**Constraints:** ${plain(constraints.join('; '))}`,
    bet && `**Bet:** ${plain(bet)} _(what the agent expects to work, and why)_`,
    route?.name === 'material' && `**Route:** material. ${plain(route.reasons.join(' '))}${MATERIAL}`,
    challenge &&
      `**Challenge** of ${short(challenge.sha)} by ${plain(challengerOf(challenge))}: ${findings} _(an independent review, posted on the pull request)_`,
    recheck &&
      `**Recheck** of the agent's fixes in ${short(recheck.sha)}: ${recheck.findings === undefined ? 'under way' : recheckVerdict(recheck.findings)}`,
    outcome && planLine(outcome),
  ]);
  return paragraphs(lines, outcome?.note && plain(outcome.note));
}

function planLine({ plans }: Outcome): string | undefined {
  const plan = plans.at(-1);
  if (!plan) return undefined;
  const source = {
    issue: 'from the Issue',
    coordinator: 'drafted by the agent',
    revision: `revised by ${plain(plan.by)}`,
  };
  if (plan.version === 1) return `**Outcome plan** (version 1, as written):\n\n${codeBlock(plan.text)}`;
  const { owner, window, success, failure, if_unavailable } = plan.terms;
  const terms = `Success: ${success}. Failure: ${failure}. If evidence is unavailable: ${if_unavailable}.`;
  const who = `${plain(owner)} decides within ${formatDuration(window)} of the merge whether the change has worked`;
  return `**Outcome plan** (${source[plan.from]}): ${who}. ${plain(terms.replaceAll('.. ', '. ').replace(/\.\.$/, '.'))}`;
}

/** The second and third part of the final report. The receipt is the first. A routine change shows only what there is. */
export function outcomeSections(record: IssueRecord, now: number): string {
  const outcome = outcomeOf(record) ?? emptyOutcome(0);
  const { prevention, recurrence, product, windowEnds, action } = readOutcome(outcome, now);
  const isFull = record.work.route?.name === 'material' || windowEnds !== null;
  const line = (name: string, { state, detail }: Standing): string | false =>
    (isFull || !['none', 'pending'].includes(state)) && `${name}: **${state}**. ${plain(detail)}`;
  const evidence = bullets([
    line('Does a test fail without the change, and pass with it? Mechanical prevention', prevention),
    line('Has the problem come back? Operational recurrence', recurrence),
    line('Did the change achieve its goal? Product outcome', product),
    windowEnds === null ? isFull && 'Nobody has to answer these.' : howToAnswer(windowEnds),
    action !== null && `**The plan's action:** ${plain(action)} _(for a person to take: Control does not)_`,
  ]);
  const next = bullets([
    plain(outcome.intent.nextBet ?? (isFull ? 'None was suggested.' : '')),
    ...outcome.deferred.map(
      ({ improvement, revisitOn }) => `Deferred: ${plain(improvement)} (revisit on: ${plain(revisitOn)})`,
    ),
  ]);
  return paragraphs(
    evidence && `**Outcome evidence** (did the change work?)\n${evidence}`,
    next && `**Next Bet** (the agent's suggestion for a follow-up: Control opens no Issue for it)\n${next}`,
  );
}

function howToAnswer(windowEnds: string): string {
  const commands =
    '`/control outcome recurrence not-recurred events=N` (or `recurred`) and `/control outcome product met events=N` (or `missed`)';
  return `The person named in the outcome plan answers by ${formatTime(Date.parse(windowEnds))}, with the comments ${commands}. N is how often it could have gone wrong since the merge, such as the number of orders or requests. What has no answer by then is marked unavailable, and Control itself reverts nothing.`;
}
