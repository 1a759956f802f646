import { parseCommand } from '../commands.ts';
import { short } from '../names.ts';
import { approvalOf, type IssueRecord } from '../record/record.ts';
import { hasUnseenOrder, openSession } from '../record/sessions.ts';
import { budgetHold } from '../record/spend.ts';
import type { Work } from '../record/work.ts';
import type { Settings } from '../settings.ts';
import type { ApprovedText, Comment, Labeling, Snapshot } from '../snapshot.ts';
import { oneLine } from '../wording/text.ts';
import { handOff, isChallengeOwed } from './challenge.ts';
import { type Deferred, ensureOutcome, type Intent, outcomeOf } from './outcome.ts';
import { commandOutcome, defer, OUTCOME_USAGE, parseOutcomeCommand, recordPlan } from './outcome-commands.ts';
import { projectRoute } from './route.ts';

/** A block that has not changed since it was last approved does not undo a later revision. */
export function takeIssuePlan(record: IssueRecord, { plan }: ApprovedText, { by, at }: Labeling): void {
  if (!plan || 'problems' in plan) return;
  const known = outcomeOf(record)?.plans.findLast(({ from }) => from === 'issue');
  const written = { ...known, ...plan.value };
  if (JSON.stringify(written) !== JSON.stringify(known)) recordPlan(record, { ...plan.value, by, at, from: 'issue' });
}

/** What the coordinator leaves out in a later session stays as it said before. */
export function takeIntent(
  record: IssueRecord,
  { deferred = [], ...intent }: Intent & { deferred?: Deferred[] },
): void {
  if (Object.keys(intent).length > 0) Object.assign(ensureOutcome(record).intent, intent);
  for (const each of deferred) defer(record, each);
}

/** These count whether or not there is a run, so they have a cursor of their own. */
export function readOutcomeCommands(record: IssueRecord, comments: Comment[]): void {
  for (const { id, by, at, body, plan, trusted, bot, onPull } of comments) {
    const said =
      trusted && !onPull && record.work && id > (record.lastOutcomeComment ?? 0) ? parseCommand(body) : undefined;
    if (said?.name !== 'outcome') continue;
    record.lastOutcomeComment = id;
    const command = parseOutcomeCommand(said.text, plan);
    const refusal = bot
      ? "It is a bot's, and only a person answers for an outcome."
      : command
        ? commandOutcome(record, command, { id: `comment-${id}`, by, at })
        : OUTCOME_USAGE;
    ensureOutcome(record).note = refusal && oneLine(`The outcome command from ${by} was refused. ${refusal}`, 1000);
  }
}

/** `head` is GitHub's, which the record may not have caught up with. Returns why not. */
export function approveHead(
  work: Work,
  head: string | undefined,
  sha: string,
  { by, bot }: Comment,
): string | undefined {
  if (bot) return `${by} is a bot, and only a person's approval counts.`;
  const approved = [head, work.head?.sha].find((known) => known?.startsWith(sha));
  if (!approved) return `${by} approved ${short(sha)}, but the head is ${head ? short(head) : 'not published yet'}.`;
  work.approved = { sha: approved, by };
  return undefined;
}

/** Projects the route from the newest facts, and sees that a material change gets its plan. */
export function followRoute(
  record: IssueRecord,
  work: Work,
  snapshot: Snapshot,
  { budget, agents }: Settings,
  now: number,
): void {
  const verdict = work.verdict?.passed ? work.verdict : work.published;
  if (!verdict) return;
  const policy = snapshot.about && 'route' in snapshot.about.policy ? snapshot.about.policy : undefined;
  const wasRoutine = work.route?.name === 'routine';
  const labels = snapshot.vouchedLabels ?? snapshot.labels;
  work.route = projectRoute(labels, verdict.measure?.facts, policy?.route ?? verdict.measure?.rules);
  if (work.route.name === 'material' && wasRoutine && (work.head?.queued || work.head?.enqueuing))
    work.hold ??= { kind: 'refused', reason: 'It became material while it was in the merge queue.' };

  const { session: reviewing, agent = '' } = work.challenge ?? {};
  if (reviewing && !Object.hasOwn(agents, agent)) handOff(work, `The agent "${agent}" is no longer configured.`);
  if (reviewing && !work.session) work.hold ??= budgetHold(record, reviewing.number, budget);
  if (!lacksPlan(record)) return;
  const draft = outcomeOf(record)?.intent.draft;
  const owner = approvalOf(record)?.by ?? '';
  const at = new Date(now).toISOString();
  if (draft)
    recordPlan(record, { version: 2, terms: { ...draft, owner }, by: 'the coordinator', at, from: 'coordinator' });

  // After the challenge, so that one session can answer both.
  const isAtRest = !work.session && !work.hold && !work.unpublished && !hasUnseenOrder(work);
  const isDue = policy && !isChallengeOwed(work, policy.challenge) && work.published?.sha === snapshot.pull?.headSha;
  if (draft || work.planAsked || !isAtRest || !isDue) return;
  work.planAsked = true;
  openSession(record, work, 'plan');
}

export function lacksPlan(record: IssueRecord): boolean {
  return record.work?.route?.name === 'material' && !outcomeOf(record)?.plans.length;
}
