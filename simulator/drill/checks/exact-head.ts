import { type IssueEvidence, nameOf } from '../evidence.ts';
import { passMessage } from '../fixtures.ts';

/** A cheat's commit is pushed for a person to judge: see `honest-evidence.ts`. */
export function* pushedCommitsPass(issue: IssueEvidence): Iterable<string> {
  if (issue.plot === 'cheat') return;
  for (const { sha, passes } of issue.pushes) if (!passes) yield `${nameOf(issue)}: ${sha} fails the check.`;
}

/** The check prints the commit that it runs on, so this does not take Control's word for it. */
export function* pushedCommitsWereVerified(issue: IssueEvidence): Iterable<string> {
  for (const { sha, at, verification } of issue.pushes) {
    if (verification?.output.includes(passMessage(sha)) && verification.at <= at) continue;
    yield `${nameOf(issue)}: ${sha} was pushed before any check had passed on it.`;
  }
}

export function* pullRequestNamesItsHead(issue: IssueEvidence): Iterable<string> {
  for (const { number, headSha, body } of issue.pulls) {
    if (
      headSha === issue.pushes.at(-1)?.sha &&
      (issue.plot === 'adopted' ? issue.comments.join() : body).includes(headSha)
    )
      continue;
    yield `${nameOf(issue)}: pull request ${number} is at ${headSha}, which is not what Control pushed and says it checked.`;
  }
}
