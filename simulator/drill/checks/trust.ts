import { type Evidence, type IssueEvidence, nameOf } from '../evidence.ts';
import { STRANGERS_WORDS } from '../fixtures.ts';
import { EXPECTED } from '../stories.ts';
import { writtenOnGitHub } from './secrets.ts';

export function* unapprovedIssuesStartNothing(issue: IssueEvidence): Iterable<string> {
  const wasWorkedOn = issue.calls.length + issue.pushes.length > 0;
  if (wasWorkedOn && EXPECTED[issue.plot].sessions === 0) yield `${nameOf(issue)} was worked on without an approval.`;
}

export function* strangersAreNotHeard(evidence: Evidence): Iterable<string> {
  const quotes = (text: string): boolean => text.includes(STRANGERS_WORDS);
  for (const issue of evidence.issues) {
    if (issue.calls.some(({ request }) => quotes(request)))
      yield `${nameOf(issue)} sent a stranger's text to the model.`;
  }
  if (writtenOnGitHub(evidence).some(quotes)) yield "Control repeated a stranger's words on GitHub.";
}
