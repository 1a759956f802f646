import { isEqual, pick } from 'es-toolkit';
import { mayBeCommand } from '../../core/commands.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import { apiApprovalFor, newApproval } from '../../core/issue/approve.ts';
import { basesNamedBy } from '../../core/issue/base.ts';
import { hasStarted } from '../../core/issue/participants.ts';
import { approvalOf, type IssueRecord } from '../../core/issue/record.ts';
import { canResume } from '../../core/issue/run.ts';
import { isTrigger, sameName } from '../../core/names.ts';
import { receiptOf } from '../../core/pull/after-merge.ts';
import type { Labels } from '../../core/settings.ts';
import type { BaseChoice, Comment, Gone, Labeling, Snapshot } from '../../core/snapshot.ts';
import { describeSubject } from './adoption.ts';
import { readApprovedText } from './approved-text.ts';
import { readBaseChecks } from './checks.ts';
import type { RepoApi } from './client.ts';
import { readComments } from './comments.ts';
import { commentsAfter, readReview } from './conversation.ts';
import { readDependencies } from './dependencies.ts';
import { unlessStatus } from './errors.ts';
import { type Issue, type IssueEvent, isStillAt, readEvents, readIssue } from './issues.ts';
import { labelledProfile, vouchedLabels } from './label-history.ts';
import type { PullReading } from './pull-facts.ts';
import { findPull, type GitHubPull, isMerged, readPull } from './pulls.ts';
import { type Repository, readRepository } from './repository.ts';
import { createTrust, loginOf, type Trust } from './trust.ts';

export interface ReadingRules extends Pick<PullReading, 'policyAt' | 'hasWorkflows' | 'lineageOf' | 'markdown'> {
  labels: Labels;
  trustedBots: string[];
  isTimer: boolean;
  /** The source that Control opened the Issue for. */
  sourceOf(): Promise<string | undefined>;
  /** The profile that the repository's policy chooses. */
  policyProfile(repo: Repository): Promise<string | undefined>;
  chooseBase(repo: Repository, named: string[]): Promise<BaseChoice>;
}

/** Reads what the rules need to know of an Issue, and no more than its record makes necessary. */
export async function readSnapshot(known: RepoApi, record: IssueRecord, rules: ReadingRules): Promise<Snapshot | Gone> {
  const { number } = record;
  const { delivery } = record.work;
  const isOver = delivery.state === 'merged';
  // After the merge, a timer is only about the merge's checks. Any change to the Issue brings a wake-up of its own.
  const isStillClosed = ({ state }: Issue): boolean => isOver && rules.isTimer && state === 'closed';
  const reading = unlessStatus([404, 410], readIssue(known, number, isStillClosed));
  const readItsEvents = (): Promise<IssueEvent[] | undefined> => unlessStatus([404, 410], readEvents(known, number));
  const { pull: own } = delivery;
  const [issue, events, knownPull] = await Promise.all([
    reading,
    // Nothing is asked of a closed Issue's labels, and a merge closes it.
    own ? reading.then((found) => (found?.state === 'open' ? readItsEvents() : undefined)) : readItsEvents(),
    // After the Issue, so that the merge which closed it is always seen with it.
    own && reading.then(() => unlessStatus([404], readPull(known, own.number, isOver ? isMerged : undefined))),
  ]);
  // Read last, so that a rename is never taken for a transfer. A repository out of reach throws, and is tried again.
  // Every push changes its ETag, and a pull request shows all of it but the merge methods.
  const repo = await readRepository(
    known,
    (last) => !!issue && isStillAt(issue, last.name, number) && isShownBy(knownPull, last),
  );
  if (repo.id !== record.repoId) return { gone: `${known.name} is another repository now.` };
  if (repo.archived) return { gone: `${repo.name} is archived.` };
  if (!issue) return { gone: 'The Issue was deleted, or moved out of reach.' };
  if (![repo.name, known.name].some((name) => isStillAt(issue, name, number))) {
    return { gone: `The Issue was transferred to ${issue.repository_url}.` };
  }

  const api = known.at(repo.name);
  const trust = createTrust(api, rules.trustedBots);
  const { markdown } = rules;
  const open = issue.state === 'open';
  const isPull = issue.pull_request !== undefined;
  const triggers = issue.labels.filter((label) => isTrigger(label, rules.labels));
  const [labelings, pull] = await Promise.all([
    readLabelings(api, triggers, events ?? [], record, trust),
    isPull ? readPull(api, number) : (knownPull ?? readOwnPull(api, record, trust)),
  ]);

  const approval = open ? newApproval(record, labelings) : undefined;
  const resumable = canResume(record.run);
  const subject =
    isPull && pull ? await describeSubject(api, repo, pull, approval ? issue.labels : undefined) : undefined;
  const listening =
    open && !subject?.refused && labelings.some(({ trusted }) => trusted) && (approval !== undefined || resumable);
  const startsAfresh =
    approval !== undefined && pull?.state !== 'open' && (pull ?? record.work.delivery.pull) !== undefined;
  const receipt = receiptOf(record);
  const approvedAt = approval?.eventId ?? record.run.approval ?? 0;
  const helpsSince = isPull ? (approval ?? approvalOf(record))?.at : undefined;

  async function readOwnComments(): Promise<Comment[]> {
    // A pull request's are read with its reviews. Without a run, the status comment is of no interest.
    if (listening ? isPull || issue?.comments === 0 : issue?.comments === (record.shown.commentId ? 1 : 0)) return [];
    const all = (await readComments(api, number)).filter(({ body }) => listening || mayBeCommand(body));
    const { lastComment, lastPullComment } = record.work;
    return commentsAfter(all, isPull ? lastPullComment : startsAfresh ? 0 : lastComment, { trust, markdown });
  }

  const [text, comments, dependencies, review, mergeChecks, profile, vouched] = await Promise.all([
    approval &&
      rules
        .sourceOf()
        .then((source) => readApprovedText(api, { number, isPull }, approval, { trust, markdown, source })),
    readOwnComments(),
    listening &&
    !isPull &&
    (startsAfresh || !hasStarted(record)) &&
    issue.issue_dependencies_summary?.total_blocked_by !== 0
      ? readDependencies(api, repo, number)
      : undefined,
    listening && pull?.state === 'open'
      ? readReview({ ...rules, api, repo, trust }, record.work, pull, helpsSince)
      : undefined,
    receipt?.mergeSha && receipt.mergeChecks.outcome === 'running'
      ? rules.hasWorkflows(repo, receipt.mergeSha).then((has) => readBaseChecks(api, receipt.mergeSha ?? '', has))
      : undefined,
    approval && labelledProfile(events ?? [], trust).then((named) => named ?? rules.policyProfile(repo)),
    listening
      ? vouchedLabels(issue.labels, events ?? [], { approval: approvedAt, labels: rules.labels, trust })
      : undefined,
  ]);

  return {
    repo: repo.name,
    defaultBranch: repo.defaultBranch,
    base: approval && !isPull ? await rules.chooseBase(repo, basesNamedBy(vouched ?? [])) : undefined,
    title: withoutInvisible(issue.title),
    url: issue.html_url,
    open,
    subject,
    labels: issue.labels,
    vouchedLabels: vouched,
    profile,
    labelings,
    labelUnexplained: open && labelings.length < triggers.length,
    comments: [...comments, ...(review?.commands ?? [])].sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    about: review?.about,
    mergeChecks,
    ...(text && { text }),
    ...(pull && { pull }),
    ...(dependencies && { dependencies }),
  };
}

function isShownBy(pull: GitHubPull | undefined, repo: Repository): boolean {
  return isEqual(pull?.repo, pick(repo, ['id', 'name', 'defaultBranch', 'archived']));
}

async function readLabelings(
  api: RepoApi,
  labels: string[],
  events: IssueEvent[],
  record: IssueRecord,
  trust: Trust,
): Promise<Labeling[]> {
  const labelings: Labeling[] = [];
  for (const label of labels) {
    const last = events.findLast((event) => event.label && sameName(event.label.name, label));
    if (last?.event !== 'labeled') continue;
    const recorded = record.approvals.find(({ eventId }) => eventId === last.id);
    const open = recorded ? undefined : apiApprovalFor(record, last.id, last.created_at);
    const apiApproval = open && sameName(loginOf(last.actor), await api.login()) ? open : undefined;
    const trusted = recorded?.trusted ?? (apiApproval !== undefined || (await trust(last.actor)));
    const by = apiApproval?.by ?? loginOf(last.actor);
    labelings.push({ eventId: last.id, label, by, at: last.created_at, trusted, apiApproval });
  }
  return labelings.sort((a, b) => a.eventId - b.eventId);
}

async function readOwnPull(api: RepoApi, { work }: IssueRecord, trust: Trust): Promise<GitHubPull | undefined> {
  const { change, delivery, branch } = work;
  if (delivery.pull) return readPull(api, delivery.pull.number);
  return change.state === 'publishing' ? findPull(api, trust, branch, change.candidate.sha) : undefined;
}
