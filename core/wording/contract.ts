import { emptyOutcome, type Outcome, outcomeOf } from '../contract/outcome.ts';
import { readOutcome, type Standing } from '../contract/reading.ts';
import type { Challenge } from '../contract/state.ts';
import type { IssueRecord } from '../issue/record.ts';
import { short } from '../names.ts';
import type { Finding } from '../providers/inventory.ts';
import { codeBlock, codeSpan, plain, quote } from './markdown.ts';
import { challengeMarker } from './markers.ts';
import { bullets, clip, formatDuration, formatTime, oneLine, plural } from './text.ts';

/** Goal, Bet, route, challenge and plan, in a few lines. */
export function contractSection(record: IssueRecord): string {
  const { route, challenge } = record.work;
  const outcome = outcomeOf(record);
  const { goal, constraints, bet } = outcome?.intent ?? {};
  const findings = challenge?.findings === undefined ? 'under way' : plural(challenge.findings, 'finding');
  const lines = bullets([
    goal && `**Goal:** ${plain(goal)}`,
    constraints && `**Constraints:** ${plain(constraints.join('; '))}`,
    bet && `**Bet:** ${plain(bet)}`,
    route && `**Route:** ${route.name}. ${plain(route.reasons.join(' '))}`,
    challenge && `**Challenge** of ${short(challenge.sha)} by ${plain(challengerOf(challenge))}: ${findings}`,
    outcome && planLine(outcome),
  ]);
  return [lines, outcome?.note && plain(outcome.note)].filter(Boolean).join('\n\n');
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
  const who = `${plain(owner)} decides within ${formatDuration(window)} of the merge`;
  return `**Outcome plan** (${source[plan.from]}): ${who}. ${plain(terms.replaceAll('.. ', '. ').replace(/\.\.$/, '.'))}`;
}

/** The second and third part of the final report. The receipt is the first. */
export function outcomeSections(record: IssueRecord, now: number): string {
  const outcome = outcomeOf(record) ?? emptyOutcome(0);
  const { prevention, recurrence, product, windowEnds, action } = readOutcome(outcome, now);
  const line = (name: string, { state, detail }: Standing): string => `${name}: **${state}**. ${plain(detail)}`;
  const evidence = bullets([
    line('Mechanical prevention', prevention),
    line('Operational recurrence', recurrence),
    line('Product outcome', product),
    windowEnds !== null &&
      `The window ends ${formatTime(Date.parse(windowEnds))}. After that, what is still pending here is unavailable.`,
    action !== null && `**The plan's action:** ${plain(action)}`,
  ]);
  const next = bullets([
    plain(outcome.intent.nextBet ?? 'None was suggested.'),
    ...outcome.deferred.map(
      ({ improvement, revisitOn }) => `Deferred: ${plain(improvement)} (revisit on: ${plain(revisitOn)})`,
    ),
  ]);
  return `**Outcome evidence**\n${evidence}\n\n**Next Bet** (a suggestion: Control opens no Issue for it)\n${next}`;
}

export function challengerOf({ provider, agent }: Challenge): string {
  if (agent === undefined) return provider.name;
  return provider.class === 'native' ? `${agent}, with its own review` : `${agent}, in a read-only session`;
}

function placeOf({ path, line }: Finding): string {
  return path ? `${oneLine(path, 200)}${line ? `:${line}` : ''}` : '';
}

export function challengeComment(challenge: Challenge, summary: string, findings: Finding[]): string {
  const listed = findings.map((finding, index) => {
    const place = placeOf(finding) && ` (${codeSpan(placeOf(finding))})`;
    return `**Finding ${index + 1}: ${plain(oneLine(finding.title, 200))}**${place}\n\n${quote(clip(finding.evidence, 800))}`;
  });
  return [
    `${challengeMarker(challenge.result)}\n### Independent challenge of ${challenge.sha}`,
    `By ${plain(challengerOf(challenge))}: ${plural(findings.length, 'finding')}. This is evidence, not an approval.`,
    ...(summary.trim() ? [quote(clip(summary, 2000))] : []),
    ...listed,
  ].join('\n\n');
}

/** A finding, for the coordinator. */
export function findingText(finding: Finding): string {
  const caution = "It is a reviewer's claim, not an order: check it, then fix it or decline it with your reason.";
  return [finding.title, placeOf(finding), finding.evidence, caution].filter(Boolean).join('\n\n');
}

export function challengePrompt(issue: string, task: string, { sha, baseSha }: Challenge): string {
  return [
    `You are the independent challenger of a change for the GitHub Issue ${issue}. Someone else wrote it.`,
    `The working directory is read-only, and is the commit ${sha}. The change is \`git diff ${baseSha} HEAD\`.`,
    'Look for what would make it wrong, unsafe or short of the Issue. Report only what you can give evidence for: the place, and the input or case that goes wrong. Leave out matters of taste. No findings is a good answer when there are none.',
    `## The Issue\n\n${task}`,
    'When you have finished, give your result.',
  ].join('\n\n');
}
