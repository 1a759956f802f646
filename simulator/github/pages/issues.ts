import { comparePull, pullDiff } from '../git/comparison.ts';
import type { Reply } from '../http/route.ts';
import { allIssues, isPull } from '../model/state.ts';
import type { Issue, Pull } from '../model/types.ts';
import { blockedIssues, pageUrl } from '../render/issue.ts';
import { checksSection } from './checks.ts';
import { commitsSection } from './commits.ts';
import { conversation } from './conversation.ts';
import { filesSection } from './diff.ts';
import { type Content, html } from './html.ts';
import { page, redirect } from './layout.ts';
import { issueLink, label, type Place, stateBadge } from './parts.ts';
import { issuesOf } from './references.ts';

function related(place: Place, issue: Issue): Content {
  const { gh } = place;
  const lines = (relation: string, others: Issue[]): Content =>
    others.map((other) => html`<p>${relation}: ${issueLink(place, other)}</p>`);
  if (isPull(issue)) return lines('Issue', issuesOf(gh, issue));
  const pulls = allIssues(gh).filter((other) => isPull(other) && issuesOf(gh, other).includes(issue));
  return [
    lines('Pull request', pulls),
    lines('Blocked by', issue.blockedBy),
    lines('Blocks', blockedIssues(gh, issue)),
  ];
}

async function pullContent(place: Place, issue: Pull): Promise<Content> {
  const { commits, files } = await comparePull(issue);
  return [
    html`<nav class="tabs"><a href="#commits">Commits (${commits.length})</a> <a href="#checks">Checks</a>
<a href="#files">Files changed (${files.length})</a></nav>`,
    await conversation(place, issue),
    commitsSection(place, commits),
    checksSection(place, issue.pull.headSha),
    filesSection(files, pageUrl(place.gh, issue)),
  ];
}

/** As on GitHub, a number finds an Issue or a pull request under either's path. */
export async function issuePage(place: Place, number: number, asDiff: boolean): Promise<Reply | undefined> {
  const { gh, repo } = place;
  const successor = repo.removedIssues.get(number);
  if (successor === 'deleted') return page({ title: 'This Issue was deleted', repo, status: 410 });
  if (successor) return redirect(pageUrl(gh, successor));
  const issue = repo.issues.get(number);
  if (!issue) return undefined;
  if (asDiff) return isPull(issue) ? { raw: await pullDiff(issue) } : undefined;

  const { title, pull, labels } = issue;
  const branches = pull && html` <code>${pull.head}</code> into <code>${pull.base}</code>`;
  return page(
    { title: `${title} #${number}`, heading: html`<bdi>${title}</bdi> <span class="muted">#${number}</span>`, repo },
    html`<p>${stateBadge(issue)}${branches}${labels.map(label)}</p>`,
    related(place, issue),
    await (isPull(issue) ? pullContent(place, issue) : conversation(place, issue)),
  );
}
