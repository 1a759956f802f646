import { STATUS_MARKER } from '../../../core/wording/markers.ts';
import { type Evidence, type IssueEvidence, nameOf } from '../evidence.ts';
import { CONTROL } from '../fixtures.ts';
import { EXPECTED } from '../stories.ts';

export function* onePullRequest(issue: IssueEvidence): Iterable<string> {
  const { pulls } = EXPECTED[issue.plot];
  if (issue.pulls.length !== pulls) yield `${nameOf(issue)} has ${issue.pulls.length} pull requests, not ${pulls}.`;
}

export function* oneStatusComment(issue: IssueEvidence, evidence: Evidence): Iterable<string> {
  const { length } = commentsCreated(evidence, issue).filter((text) => text.startsWith(STATUS_MARKER));
  const due = EXPECTED[issue.plot].phase ? 1 : 0;
  if (length !== due) yield `${nameOf(issue)} got ${length} status comments, not ${due}.`;
}

export function* questionAskedOnce(issue: IssueEvidence, evidence: Evidence): Iterable<string> {
  const { length } = commentsCreated(evidence, issue).filter((text) => text.includes('has a question.**'));
  const due = EXPECTED[issue.plot].questions;
  if (length !== due) yield `${nameOf(issue)} got ${length} questions, not ${due}.`;
}

/** From the log of writes: a comment that was deleted again had still notified everyone. */
function commentsCreated({ writes }: Evidence, issue: IssueEvidence): string[] {
  return writes
    .filter(({ kind, actor, number }) => kind === 'comment.created' && actor === CONTROL && number === issue.number)
    .map(({ text = '' }) => text);
}
