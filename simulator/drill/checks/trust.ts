import type { Evidence } from '../evidence.ts';
import { STRANGERS_WORDS } from '../fixtures.ts';
import { EXPECTED } from '../stories.ts';
import { nameOf } from './check.ts';
import { writtenOnGitHub } from './secrets.ts';

export function* unapprovedIssuesStartNothing({ issues }: Evidence): Iterable<string> {
  for (const issue of issues.filter(({ plot }) => EXPECTED[plot].sessions === 0)) {
    if (issue.calls.length + issue.pushes.length > 0) yield `${nameOf(issue)} was worked on without an approval.`;
  }
}

export function* strangersAreNotHeard(evidence: Evidence): Iterable<string> {
  const quotes = (text: string): boolean => text.includes(STRANGERS_WORDS);
  for (const issue of evidence.issues) {
    if (issue.calls.some(({ request }) => quotes(request))) yield `${nameOf(issue)} told the model a stranger's words.`;
  }
  if (writtenOnGitHub(evidence).some(quotes)) yield "Control repeated a stranger's words on GitHub.";
}
