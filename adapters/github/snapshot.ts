import { parseOutcomePlanBlock } from '../../config/outcome-plan.ts';
import { parseCommand } from '../../core/commands.ts';
import { lastDelivered } from '../../core/contract/outcome.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import { apiApprovalFor, newApproval } from '../../core/issue/approve.ts';
import { basesNamedBy } from '../../core/issue/base.ts';
import { hasStarted } from '../../core/issue/participants.ts';
import type { IssueRecord, Work } from '../../core/issue/record.ts';
import { canResume } from '../../core/issue/run.ts';
import { isTrigger, sameName } from '../../core/names.ts';
import { receiptOf } from '../../core/pull/after-merge.ts';
import type { PullFacts } from '../../core/pull/facts.ts';
import type { Labels } from '../../core/settings.ts';
import type { BaseChoice, Comment, Gone, Labeling, Snapshot } from '../../core/snapshot.ts';
import { hasMarker } from '../../core/wording/markers.ts';
import { readApprovedText } from './approved-text.ts';
import { readBaseChecks } from './checks.ts';
import type { RepoApi } from './client.ts';
import { type IssueComment, readComments, shownComment } from './comments.ts';
import { readDependencies } from './dependencies.ts';
import { unlessStatus } from './errors.ts';
import { type IssueEvent, isStillAt, readEvents, readIssue } from './issues.ts';
import { labelledProfile, vouchedLabels } from './label-history.ts';
import { type PullReading, readPullFacts } from './pull-facts.ts';
import { findPull, type GitHubPull, readPull } from './pulls.ts';
import { type Repository, readRepository } from './repository.ts';
import { authorOf, createTrust, loginOf, type Trust } from './trust.ts';

export interface ReadingRules extends Pick<PullReading, 'policyAt' | 'lineageOf' | 'markdown'> {
  labels: Labels;
  trustedBots: string[];
  /** The source that Control opened the Issue for. */
  sourceOf(): Promise<string | undefined>;
  /** The profile that the repository's policy chooses. */
  policyProfile(repo: Repository): Promise<string | undefined>;
  chooseBase(repo: Repository, named: string[]): Promise<BaseChoice>;
}

/** Reads what the rules need to know of an Issue, and no more than its record makes necessary. */
export async function readSnapshot(known: RepoApi, record: IssueRecord, rules: ReadingRules): Promise<Snapshot | Gone> {
  const { number } = record;
  const [issue, events] = await Promise.all([
    unlessStatus([404, 410], readIssue(known, number)),
    unlessStatus([404, 410], readEvents(known, number)),
  ]);
  // Read second, so that a rename is never taken for a transfer. A repository out of reach throws, and is tried again.
  const repo = await readRepository(known);
  if (repo.id !== record.repoId) return { gone: `${known.name} is another repository now.` };
  if (repo.archived) return { gone: `${repo.name} is archived.` };
  if (!issue || issue.pull_request) return { gone: 'The Issue was deleted, or moved out of reach.' };
  if (![repo.name, known.name].some((name) => isStillAt(issue, name, number))) {
    return { gone: `The Issue was transferred to ${issue.repository_url}.` };
  }

  const api = known.at(repo.name);
  const trust = createTrust(api, rules.trustedBots);
  const { markdown } = rules;
  const open = issue.state === 'open';
  const triggers = issue.labels.filter((label) => isTrigger(label, rules.labels));
  const [labelings, pull] = await Promise.all([
    readLabelings(api, triggers, events ?? [], record, trust),
    // After the Issue, so that the merge which closed it is always seen with it.
    readOwnPull(api, record, trust),
  ]);

  const approval = open ? newApproval(record, labelings) : undefined;
  const resumable = canResume(record.run);
  const listening = open && labelings.some(({ trusted }) => trusted) && (approval !== undefined || resumable);
  const startsAfresh =
    approval !== undefined && pull?.state !== 'open' && (pull ?? record.work.delivery.pull) !== undefined;
  const receipt = receiptOf(record);
  const approvedAt = approval?.eventId ?? record.run.approval ?? 0;
  // After a merge, Control's own status comment is one of them.
  const takesOutcomeCommands = (pull?.state === 'merged' || lastDelivered(record) !== undefined) && issue.comments > 1;
  const [text, comments, dependencies, review, mergeChecks, profile, vouched] = await Promise.all([
    approval && rules.sourceOf().then((source) => readApprovedText(api, number, approval, { trust, markdown, source })),
    (listening && issue.comments > 0) || takesOutcomeCommands
      ? readComments(api, number).then((all) =>
          commentsAfter(all, startsAfresh ? 0 : record.work.lastComment, { trust, markdown }),
        )
      : [],
    listening && (startsAfresh || !hasStarted(record)) && issue.issue_dependencies_summary?.total_blocked_by !== 0
      ? readDependencies(api, repo, number)
      : undefined,
    listening && pull?.state === 'open' ? readReview({ ...rules, api, repo, trust }, record.work, pull) : undefined,
    receipt?.mergeSha && receipt.mergeChecks.outcome === 'running' ? readBaseChecks(api, receipt.mergeSha) : undefined,
    approval && labelledProfile(events ?? [], trust).then((named) => named ?? rules.policyProfile(repo)),
    listening
      ? vouchedLabels(issue.labels, events ?? [], { approval: approvedAt, labels: rules.labels, trust })
      : undefined,
  ]);

  return {
    repo: repo.name,
    defaultBranch: repo.defaultBranch,
    base: approval && (await rules.chooseBase(repo, basesNamedBy(vouched ?? []))),
    title: withoutInvisible(issue.title),
    url: issue.html_url,
    open,
    labels: issue.labels,
    vouchedLabels: vouched,
    profile,
    labelings,
    labelUnexplained: labelings.length < triggers.length,
    comments: [...comments, ...(review?.commands ?? [])].sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    about: review?.about,
    mergeChecks,
    ...(text && { text }),
    ...(pull && { pull }),
    ...(dependencies && { dependencies }),
  };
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

async function readReview(
  reading: PullReading,
  work: Work,
  pull: GitHubPull,
): Promise<{ about: PullFacts; commands: Comment[] }> {
  const comments = pull.comments === 0 ? [] : await readComments(reading.api, pull.number);
  const commands = await commentsAfter(
    comments.filter(({ body }) => parseCommand(body)),
    work.lastPullComment,
    reading,
  );
  const { about, commands: inReviews } = await readPullFacts(reading, work, pull, comments);
  return { about, commands: [...commands.map((command) => ({ ...command, onPull: true })), ...inReviews] };
}

async function commentsAfter(
  all: IssueComment[],
  afterId: number,
  { trust, markdown }: Pick<PullReading, 'trust' | 'markdown'>,
): Promise<Comment[]> {
  const comments: Comment[] = [];
  for (const { id, user, created_at, body: written } of all) {
    if (id <= afterId) continue;
    const body = !hasMarker(written) && (await trust(user)) ? await shownComment(markdown, written) : '';
    const trusted = body !== '';
    const plan = trusted && parseCommand(body)?.name === 'outcome' ? parseOutcomePlanBlock(body) : undefined;
    comments.push({ id, ...authorOf(user), at: created_at, trusted, body, plan });
  }
  return comments;
}
