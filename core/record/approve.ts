import { dropChallenge } from '../contract/challenge.ts';
import { takeIssuePlan } from '../contract/observe-contract.ts';
import { profileNamed, unknownProfile } from '../contract/profile.ts';
import { findFenced } from '../fenced.ts';
import { GRAPH_BLOCK } from '../graph/spec.ts';
import { activeGraph } from '../graph/state.ts';
import { retryNodes } from '../graph/steer.ts';
import { agentOfLabel } from '../names.ts';
import { awaitsReadback } from '../pull/receipt.ts';
import type { Settings } from '../settings.ts';
import type { ApprovedText, Labeling, Snapshot } from '../snapshot.ts';
import { oneLine } from '../wording/text.ts';
import { type Grant, type IssueRecord, isLive } from './record.ts';
import { addMessage, resumeWork } from './steer.ts';
import { newWork, type Work } from './work.ts';

/** The newest trusted label event, when it is newer than all that were acted on. */
export function newApproval(record: IssueRecord, labelings: Labeling[]): Labeling | undefined {
  const newest = labelings.findLast((labeling) => labeling.trusted);
  if (!newest || record.approvals.some(({ eventId }) => eventId === newest.eventId)) return undefined;
  return newest.eventId > (record.run?.approval ?? 0) ? newest : undefined;
}

/** The label follows its grant at once. One that comes much later is a person's, who may share Control's login. */
const GRANT_LASTS_MS = 10 * 60_000;

export function pendingGrant({ grant }: IssueRecord, now: number): Grant | undefined {
  return grant && now - Date.parse(grant.at) < GRANT_LASTS_MS ? grant : undefined;
}

/** The grant that a label event under Control's own login would stand for. */
export function grantFor(record: IssueRecord, eventId: number, at: string): Grant | undefined {
  const grant = pendingGrant(record, Date.parse(at));
  return grant && eventId > grant.afterEvent ? grant : undefined;
}

/** The work that a new approval continues: none once its pull request is merged or closed. */
export function unfinishedWork({ work }: IssueRecord): Work | undefined {
  return work?.pull && work.pull.state !== 'open' ? undefined : work;
}

export function taskId(text: ApprovedText, labeling: Labeling): string {
  return `task-${labeling.eventId}-${text.digest.slice(0, 12)}`;
}

/** Judges the label events that are new, and starts a run for the one that counts. */
export function judgeLabels(record: IssueRecord, snapshot: Snapshot, settings: Settings, workflow: string): void {
  for (const { eventId, by, at, trusted } of snapshot.labelings) {
    if (trusted || record.approvals.some((approval) => approval.eventId === eventId)) continue;
    record.approvals.push({ eventId, by, at, trusted, refused: `${by} has no write access.` });
  }

  const labeling = newApproval(record, snapshot.labelings);
  const { text, pull } = snapshot;
  const { lost } = record;
  if (text || !snapshot.labelUnexplained) delete record.lost;
  // The last delivery gets its receipt first.
  if (!labeling || !text || awaitsReadback(record)) return;
  const { eventId, by, at, grant } = labeling;
  const approval = { eventId, by, at, trusted: true, grant: grant?.id };
  if (grant) delete record.grant;
  if (pull?.closedAt && Date.parse(at) < Date.parse(pull.closedAt)) {
    record.approvals.push({ ...approval, refused: `It is older than the end of pull request ${pull.number}.` });
    return;
  }

  const { profile } = snapshot;
  const agent =
    agentOfLabel(labeling.label, settings.labels) ?? profileNamed(settings, profile)?.agent ?? settings.default_agent;
  const refused = lost ?? refusal(text, labeling, agent, settings) ?? unknownProfile(profile, settings);
  if (refused) {
    record.approvals.push({ ...approval, refused });
    record.run = { approval: eventId, agent, workflow, end: { kind: 'refused', reason: refused } };
    return;
  }

  const interrupted = !isLive(record) || record.run.agent !== agent;
  const work = unfinishedWork(record) ?? nextWork(record);
  const sameText = record.approvals.findLast(({ digest }) => digest)?.digest === text.digest;
  if (!sameText || !work.messages.some(({ kind }) => kind === 'task')) {
    const id = taskId(text, labeling);
    addMessage(work, { id, kind: 'task', by, wakes: true });
    if (findFenced(text.body, GRAPH_BLOCK).length > 0) work.planning = id;
    else if (work.planning || activeGraph(work))
      Object.assign(work, { planning: undefined, graph: undefined, mode: undefined });
  }
  if (!sameText) dropChallenge(work);
  work.title = text.title;
  record.approvals.push({ ...approval, digest: text.digest, outsider: text.outsider, hadHidden: text.hadHidden });
  record.run = { approval: eventId, agent, profile, workflow };
  record.work = work;
  takeIssuePlan(record, text, labeling);
  retryNodes(work);
  resumeWork(record, work, interrupted);
}

function refusal(text: ApprovedText, { grant }: Labeling, agent: string, { agents }: Settings): string | undefined {
  if (grant && grant.digest !== text.digest) return `The Issue was edited after ${grant.by} had approved it.`;
  if (text.editedBy) return `${text.editedBy}, who has no write access, edited the Issue after it was labelled.`;
  if (text.isTooComplex)
    return 'Its Markdown is too complex for Control to tell what GitHub shows of it. Simplify or shorten it.';
  if (text.plan && 'problems' in text.plan)
    return `Its outcome plan is not valid: ${oneLine(text.plan.problems.join('; '), 800)}`;
  return unknownAgent(agent, agents);
}

export function unknownAgent(agent: string, agents: Settings['agents']): string | undefined {
  if (Object.hasOwn(agents, agent)) return undefined;
  return `There is no agent named "${agent}". The operator has set up: ${Object.keys(agents).join(', ')}.`;
}

function nextWork(record: IssueRecord): Work {
  if (record.work?.pull) record.earlierPulls.push(record.work.pull.number);
  return newWork(record.number, (record.work?.round ?? 0) + 1);
}
