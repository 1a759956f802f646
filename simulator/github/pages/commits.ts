import { compare } from '../git/comparison.ts';
import { type Commit, changedFiles, diffText, readCommit } from '../git/history.ts';
import type { Reply } from '../http/route.ts';
import { pullsOf } from '../model/state.ts';
import { webUrl } from '../render/repository.ts';
import { checksSection } from './checks.ts';
import { filesSection } from './diff.ts';
import { html, joined, type Markup } from './html.ts';
import { page } from './layout.ts';
import { plainText } from './markdown.ts';
import { box, commitLink, commitUrl, issueLink, type Place, rows, section, time } from './parts.ts';

function subjectOf({ message }: Commit): string {
  return message.split('\n', 1)[0] ?? '';
}

function byline({ author }: Commit): Markup {
  // Git keeps dates that JavaScript cannot read.
  const at = Date.parse(author.date) / 1000;
  return html`<bdi class="muted">${author.name}</bdi> ${!Number.isNaN(at) && time(at)}`;
}

export function commitsSection(place: Place, commits: Commit[], heading = 'Commits'): Markup {
  const row = (commit: Commit): Markup =>
    html`${commitLink(place, commit.sha)} <bdi>${subjectOf(commit)}</bdi> ${byline(commit)}`;
  return section('commits', heading, rows(commits.map(row)));
}

export async function commitPage(place: Place, revision: string, asDiff: boolean): Promise<Reply | undefined> {
  const { repo } = place;
  const sha = await repo.git.resolve(revision);
  if (!sha) return undefined;
  const commit = await readCommit(repo.git, sha);
  const { parents, message } = commit;
  if (asDiff) return { raw: await diffText(repo.git, parents[0], sha) };

  const parentLinks = parents.map((parent) => commitLink(place, parent));
  const pulls = pullsOf(repo).filter(({ pull }) => pull.headSha === sha || pull.merge?.sha === sha);
  return page(
    { title: `Commit ${sha.slice(0, 7)}`, repo },
    html`<p><code>${sha}</code></p>`,
    parents.length > 0 && html`<p>${parents.length > 1 ? 'Parents' : 'Parent'}: ${joined(parentLinks, ' ')}</p>`,
    pulls.map((pull) => html`<p>Pull request: ${issueLink(place, pull)}</p>`),
    box(byline(commit), await plainText(place, message)),
    checksSection(place, sha),
    filesSection(await changedFiles(repo.git, parents[0], sha), commitUrl(place, sha)),
  );
}

/** `range` is `BASE...HEAD`. */
export async function comparePage(place: Place, range: string, asDiff: boolean): Promise<Reply | undefined> {
  const { gh, repo } = place;
  const [base, head] = await Promise.all(range.split('...', 2).map((revision) => repo.git.resolve(revision)));
  if (!base || !head) return undefined;
  const { mergeBase, commits, files } = await compare(repo, base, head);
  if (asDiff) return { raw: await diffText(repo.git, mergeBase, head) };
  return page(
    { title: 'Comparison', repo },
    html`<p>From ${commitLink(place, base)} to ${commitLink(place, head)}</p>`,
    commitsSection(place, commits),
    filesSection(files, `${webUrl(gh, repo)}/compare/${base}...${head}`),
  );
}
