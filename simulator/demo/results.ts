import { git } from '../../adapters/git/git.ts';
import type { Screen, Style } from '../../adapters/screen.ts';
import type { IssueStatus } from '../../core/messages.ts';
import type { IssueRef } from '../../core/names.ts';
import { STATUS_MARKER } from '../../core/wording/markers.ts';
import { plural } from '../../core/wording/text.ts';
import { dashboardLink, temporalLink } from '../../operator/api/access.ts';
import type { Service } from '../../worker/service.ts';
import type { LocalGitHub } from '../github/local-github.ts';
import type { Patch } from './patch.ts';
import { MAINTAINER } from './services.ts';

const MAX_DIFF_LINES = 300;

export function statusCommentOf(github: LocalGitHub, { repo, number }: IssueRef): string {
  return github.comments(repo, number).find(({ body }) => body.startsWith(STATUS_MARKER))?.body ?? '';
}

/** The pull request's diff, the status comment and the links, all as the local GitHub has them. */
export async function showResults(
  out: Screen,
  github: LocalGitHub,
  service: Service,
  issue: IssueRef,
  status: IssueStatus,
): Promise<void> {
  out.heading('The diff');
  const diff = await git(github.repository(issue.repo).path, ['diff', `HEAD...${status.headSha}`]);
  const lines = diff.split('\n');
  for (const line of lines.slice(0, MAX_DIFF_LINES)) out.line(line, diffStyle(line));
  if (lines.length > MAX_DIFF_LINES) out.line(`… ${plural(lines.length - MAX_DIFF_LINES, 'more line')}`, 'dim');

  const isAdopted = status.url === status.pullRequest;
  out.heading(`Control's comment on the ${isAdopted ? 'pull request' : 'Issue'}`);
  const comment = statusCommentOf(github, issue)
    .replace(STATUS_MARKER, '')
    .replace(/<\/?sub>/g, '');
  for (const line of comment.trim().split('\n')) out.line(`│ ${line}`.trimEnd());

  const { apiUrl = '', token = '' } = service.listeners ?? {};
  const workflow = `${service.temporalUiUrl}/namespaces/default/workflows/${status.workflowId}`;
  out.heading('Links');
  out.line(`Dashboard     ${dashboardLink(apiUrl, token)}`, 'cyan');
  if (!isAdopted) out.line(`Issue         ${status.url}`);
  out.line(`Pull request  ${status.pullRequest}`);
  out.line(`Temporal      ${temporalLink(workflow, token)}`);
}

function diffStyle(line: string): Style {
  if (/^(diff|index|---|\+\+\+) /.test(line)) return 'dim';
  return line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : line.startsWith('@@') ? 'cyan' : 'none';
}

export function showPatch(out: Screen, { verified, command }: Patch): void {
  out.heading(verified ? 'The change is saved as a patch' : 'The work so far is saved as a patch. It is NOT verified');
  out.line('Read it, then apply it to your repository with:');
  out.line(`  ${command}`, 'cyan');
}

export function showHowToMerge(progress: Screen, github: LocalGitHub, repo: string): void {
  const url = `${github.url}/repos/${repo}/pulls/${github.pulls(repo).at(-1)?.number}/merge`;
  progress.heading('The links work until Ctrl-C, which stops the demo and removes its files.');
  progress.line('To merge the pull request as the maintainer, run this in another terminal:');
  progress.line(`  curl --noproxy '*' -X PUT -H 'Authorization: token token-${MAINTAINER}' ${url}\n`, 'cyan');
}
