import { hasStarted } from '../../core/decide.ts';
import { isTrigger, sameName } from '../../core/names.ts';
import { newApproval } from '../../core/record/approve.ts';
import type { IssueRecord } from '../../core/record/record.ts';
import { canResume } from '../../core/record/steer.ts';
import type { Labels } from '../../core/settings.ts';
import type { Comment, Gone, Labeling, PullState, Snapshot } from '../../core/snapshot.ts';
import { hasMarker } from '../../core/wording/markers.ts';
import { readApprovedText } from './approved-text.ts';
import type { RepoApi } from './client.ts';
import { readComments } from './comments.ts';
import { readDependencies } from './dependencies.ts';
import { type Issue, type IssueEvent, readEvents, readIssue } from './issues.ts';
import { findPull, readPull } from './pulls.ts';
import { readRepository } from './repository.ts';
import { unlessStatus } from './transport.ts';
import { createTrust, loginOf, type Trust } from './trust.ts';

export interface ReadingRules {
  labels: Labels;
  trustedBots: string[];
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
  if (!issue || issue.pull_request) return { gone: 'The Issue was deleted, or moved out of reach.' };
  if (issue.number !== number || ![repo.name, known.name].some((name) => sameName(name, issue.repository_url))) {
    return { gone: `The Issue was transferred to ${issue.repository_url}.` };
  }

  const api = known.at(repo.name);
  const trust = createTrust(api, rules.trustedBots);
  const open = issue.state === 'open';
  const triggers = issue.labels.filter((label) => isTrigger(label, rules.labels));
  const [labelings, pull] = await Promise.all([
    readLabelings(triggers, events ?? [], record, trust),
    // After the Issue, so that the merge which closed it is always seen with it.
    readOwnPull(api, record),
  ]);

  const approval = open ? newApproval(record, labelings) : undefined;
  const resumable = record.run !== undefined && canResume(record.run);
  const listening = open && labelings.some(({ trusted }) => trusted) && (approval !== undefined || resumable);
  const startsAfresh = approval !== undefined && pull?.state !== 'open' && (pull ?? record.work?.pull) !== undefined;
  const [text, comments, dependencies] = await Promise.all([
    approval && readApprovedText(api, number, approval, trust),
    listening ? readNewComments(api, issue, startsAfresh ? 0 : (record.work?.lastComment ?? 0), trust) : [],
    listening && (startsAfresh || !hasStarted(record)) && issue.issue_dependencies_summary?.total_blocked_by !== 0
      ? readDependencies(api, repo, number)
      : undefined,
  ]);

  return {
    repo: repo.name,
    title: issue.title,
    url: issue.html_url,
    open,
    labels: issue.labels,
    labelings,
    labelUnexplained: labelings.length < triggers.length,
    comments,
    ...(text && { text }),
    ...(pull && { pull }),
    ...(dependencies && { dependencies }),
  };
}

async function readLabelings(
  labels: string[],
  events: IssueEvent[],
  record: IssueRecord,
  trust: Trust,
): Promise<Labeling[]> {
  const labelings: Labeling[] = [];
  for (const label of labels) {
    const last = events.findLast((event) => event.label && sameName(event.label.name, label));
    if (last?.event !== 'labeled') continue;
    const judged = record.approvals.find(({ eventId }) => eventId === last.id);
    const trusted = judged?.trusted ?? (await trust(last.actor));
    labelings.push({ eventId: last.id, label, by: loginOf(last.actor), at: last.created_at, trusted });
  }
  return labelings.sort((a, b) => a.eventId - b.eventId);
}

async function readOwnPull(api: RepoApi, { work }: IssueRecord): Promise<PullState | undefined> {
  if (work?.pull) return readPull(api, work.pull.number);
  return work?.publishing ? findPull(api, work.branch, work.publishing) : undefined;
}

async function readNewComments(api: RepoApi, issue: Issue, afterId: number, trust: Trust): Promise<Comment[]> {
  if (issue.comments === 0) return [];
  const comments: Comment[] = [];
  for (const { id, user, created_at, body } of await readComments(api, issue.number)) {
    if (id <= afterId) continue;
    const trusted = !hasMarker(body) && (await trust(user));
    comments.push({
      id,
      by: loginOf(user),
      at: created_at,
      bot: user?.type === 'Bot',
      trusted,
      body: trusted ? body : '',
    });
  }
  return comments;
}
