import { partition } from 'es-toolkit';
import { plural } from '../../../core/wording/text.ts';
import { listCommits } from '../git/history.ts';
import type { Reply } from '../http/route.ts';
import { branchTip, fullName, type GitHub, isPull } from '../model/state.ts';
import type { Issue, Repository } from '../model/types.ts';
import { commitsSection } from './commits.ts';
import { html, type Markup } from './html.ts';
import { page } from './layout.ts';
import { issueLink, label, type Place, rows, section } from './parts.ts';

const LATEST_COMMITS = 10;

function repositoryRow(repo: Repository): Markup {
  const open = [...repo.issues.values()].filter(({ state }) => state === 'open');
  const [pulls, issues] = partition(open, isPull);
  const counts = `${plural(issues.length, 'open Issue')}, ${plural(pulls.length, 'open pull request')}`;
  return html`<a href="/${fullName(repo)}">${fullName(repo)}</a> <span class="muted">${counts}</span>`;
}

export function repositoryList(repositories: Repository[]): Markup {
  return rows(repositories.map(repositoryRow));
}

export function frontPage(gh: GitHub): Reply {
  return page({ title: 'Repositories' }, repositoryList(gh.repositories));
}

export async function repositoryPage(place: Place): Promise<Reply> {
  const { repo } = place;
  const [pulls, issues] = partition([...repo.issues.values()].reverse(), isPull);
  const row = (issue: Issue): Markup => html`${issueLink(place, issue)}${issue.labels.map(label)}`;
  const tip = branchTip(repo, repo.defaultBranch);
  const commits = tip ? await listCommits(repo.git, `-${LATEST_COMMITS}`, tip) : [];
  return page(
    { title: fullName(repo), repo },
    section('issues', 'Issues', rows(issues.map(row))),
    section('pulls', 'Pull requests', rows(pulls.map(row))),
    commitsSection(place, commits.reverse(), `Latest commits on ${repo.defaultBranch}`),
  );
}
