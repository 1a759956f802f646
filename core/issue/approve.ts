import { FEATURES, featuresOf } from '../features.ts';
import { agentOfLabel } from '../names.ts';
import { profileNamed, unknownProfile } from '../profile.ts';
import { awaitsReceipt } from '../pull/after-merge.ts';
import type { Settings } from '../settings.ts';
import type { ApprovedText, Labeling, Snapshot } from '../snapshot.ts';
import { adopt } from './adoption.ts';
import { moveToBase, whyBaseIsFixed } from './base.ts';
import { addMessage } from './conversation.ts';
import type { Context } from './handler.ts';
import { type ApiApproval, type Approval, type IssueRecord, isActive, isOver, newWork } from './record.ts';
import { continueWork } from './run.ts';
import type { RunFacts } from './state.ts';

/** The label follows an API approval at once. One that comes much later is a person's, who may share Control's login. */
const API_APPROVAL_LASTS_MS = 10 * 60_000;

export function isApproved({ labelings }: Snapshot): boolean {
  return labelings.some(({ trusted }) => trusted);
}

/** The newest trusted label event, when it is newer than all that were acted on. */
export function newApproval(record: IssueRecord, labelings: Labeling[]): Labeling | undefined {
  const newest = labelings.findLast((labeling) => labeling.trusted);
  if (!newest || record.approvals.some(({ eventId }) => eventId === newest.eventId)) return undefined;
  return newest.eventId > (record.run.approval ?? 0) ? newest : undefined;
}

export function pendingApiApproval({ apiApproval }: IssueRecord, now: number): ApiApproval | undefined {
  return apiApproval && now - Date.parse(apiApproval.at) < API_APPROVAL_LASTS_MS ? apiApproval : undefined;
}

/** The API approval that a label event under Control's own login would stand for. */
export function apiApprovalFor(record: IssueRecord, eventId: number, at: string): ApiApproval | undefined {
  const pending = pendingApiApproval(record, Date.parse(at));
  return pending && eventId > pending.afterEvent ? pending : undefined;
}

export function taskId(text: ApprovedText, labeling: Labeling): string {
  return `task-${labeling.eventId}-${text.digest.slice(0, 12)}`;
}

/** Judges the label events that are new, and starts a run for the one that counts. */
export function judgeLabels({ record, settings, now }: Context, snapshot: Snapshot, workflow: string): void {
  for (const { eventId, by, at, trusted } of snapshot.labelings) {
    if (trusted || record.approvals.some((approval) => approval.eventId === eventId)) continue;
    record.approvals.push({ eventId, by, at, trusted, refused: `${by} has no write access.` });
  }

  const labeling = newApproval(record, snapshot.labelings);
  const { text, pull, profile, base } = snapshot;
  const { lost } = record;
  if (text || !snapshot.labelUnexplained) delete record.lost;
  // The last delivery gets its receipt first.
  if (!labeling || !text || awaitsReceipt(record)) return;
  const { eventId, at, apiApproval } = labeling;
  if (apiApproval) delete record.apiApproval;
  if (pull?.closedAt && Date.parse(at) < Date.parse(pull.closedAt)) {
    const refused = `The label was added before pull request ${pull.number} was merged or closed.`;
    record.approvals.push({ ...approvalFrom(labeling), refused });
    return;
  }

  const agent =
    agentOfLabel(labeling.label, settings.labels) ?? profileNamed(settings, profile)?.agent ?? settings.default_agent;
  const refused =
    lost ??
    snapshot.subject?.refused ??
    refusal(text, labeling) ??
    unknownAgent(agent, settings.agents) ??
    unknownProfile(profile, settings) ??
    base?.refused ??
    whyBaseIsFixed(record.work, base?.name);
  if (refused) {
    const isOnRefusedPull = snapshot.subject?.refused ? true : undefined;
    record.approvals.push({ ...approvalFrom(labeling), refused, isOnRefusedPull });
    record.run = { state: 'finished', cause: 'refused', reason: refused, approval: eventId, agent, workflow };
    return;
  }
  adopt(record, snapshot, now);
  startRun(record, { approval: eventId, agent, profile, workflow }, { ...snapshot, text }, labeling);
}

function approvalFrom({ eventId, by, at, apiApproval }: Labeling): Approval {
  return { eventId, by, at, trusted: true, apiApproval: apiApproval?.id };
}

function startRun(
  record: IssueRecord,
  run: RunFacts,
  snapshot: Snapshot & { text: ApprovedText },
  labeling: Labeling,
): void {
  const { text, base } = snapshot;
  const isRestart = !isActive(record) || record.run.agent !== run.agent;
  const { digest, outsider, hadHidden } = text;
  const isNewText = record.approvals.findLast((earlier) => earlier.digest)?.digest !== digest;
  record.approvals.push({ ...approvalFrom(labeling), digest, outsider, hadHidden });
  record.run = { state: 'active', ...run };
  const { pull } = record.work.delivery;
  if (pull && isOver(record.work)) {
    record.earlierPulls.push(pull.number);
    record.work = { ...newWork(record.number, record.work.round + 1), after: snapshot.pull?.closedAt };
  }

  moveToBase(record, base?.name);
  const { work } = record;
  const { context } = text;
  const known = work.messages.findLast(({ kind }) => kind === 'task');
  const task = isNewText || !known || known.context?.digest !== context?.digest ? taskId(text, labeling) : undefined;
  if (task) addMessage(work, { id: task, kind: 'task', by: labeling.by, context, wakes: !record.adopted });
  work.title = text.title;
  for (const feature of featuresOf(record)) feature.onApproved?.(record, { text, labeling, task, isNewText });
  continueWork(record, 'label', isRestart);
}

function refusal(text: ApprovedText, { apiApproval }: Labeling): string | undefined {
  if (apiApproval && apiApproval.digest !== text.digest)
    return `The Issue was edited after ${apiApproval.by} had approved it.`;
  if (text.editedBy) return `${text.editedBy}, who has no write access, edited the Issue after it was labelled.`;
  if (text.isTooComplex)
    return 'Its Markdown is too complex for Control to tell what GitHub shows of it. Simplify or shorten it.';
  return FEATURES.map((feature) => feature.refuseText?.(text)).find(Boolean);
}

export function unknownAgent(agent: string, agents: Settings['agents']): string | undefined {
  if (Object.hasOwn(agents, agent)) return undefined;
  return `There is no agent named "${agent}". The operator has set up: ${Object.keys(agents).join(', ')}.`;
}
