import { branchName } from '../../../core/names.ts';
import { NO_COMMIT } from '../../github/git/bare-repository.ts';
import type { Write } from '../../github/local-github.ts';
import { type Evidence, type IssueEvidence, nameOf } from '../evidence.ts';
import { CONTROL } from '../fixtures.ts';

function* merges({ issues, writes }: Evidence): Iterable<{ issue: IssueEvidence; merge: Write; earlier: Write[] }> {
  for (const [index, merge] of writes.entries()) {
    const issue = issues.find(({ pulls }) => pulls.some(({ number }) => number === merge.number));
    if (issue && merge.kind === 'pull.merged') yield { issue, merge, earlier: writes.slice(0, index) };
  }
}

/** GitHub enforces no rule in the drill, so only Control can prevent a wrong merge. */
export function* mergedHeadWasAccepted(evidence: Evidence): Iterable<string> {
  for (const { issue, merge, earlier } of merges(evidence)) {
    const status = earlier.findLast(({ kind, sha }) => kind === 'status.created' && sha === merge.before);
    if (status?.text !== 'success') yield `${nameOf(issue)}: ${merge.before} was merged, but had not passed CI.`;
    const review = earlier.findLast(
      ({ kind, number, actor }) => kind === 'review.submitted' && number === merge.number && actor === 'colleague',
    );
    if (review?.name === 'CHANGES_REQUESTED') yield `${nameOf(issue)} was merged over a request for changes.`;
  }
}

export function* deliveryIsReadBack(evidence: Evidence): Iterable<string> {
  for (const { issue, merge } of merges(evidence)) {
    const hasReceipt = issue.comments.some((body) => body.includes(`head ${merge.before}, merge ${merge.sha}`));
    if (!hasReceipt) yield `${nameOf(issue)} has no receipt that names its merge.`;
    const ref = `refs/heads/${branchName(issue.number, 1)}`;
    if (issue.plot !== 'adopted' && evidence.writes.findLast((write) => write.ref === ref)?.sha !== NO_COMMIT)
      yield `${nameOf(issue)} kept its branch.`;
  }
}

export function* reviewIsAnsweredOnce(issue: IssueEvidence, { writes }: Evidence): Iterable<string> {
  const isOnPull = ({ number }: Write): boolean => issue.pulls.some((pull) => pull.number === number);
  // An adopted pull request has all that an Issue would.
  const isOnAdopted = ({ number, text }: Write): boolean =>
    number === issue.number && !text?.includes('has answered the review');
  const { length } = writes.filter(
    (write) => write.kind === 'comment.created' && write.actor === CONTROL && isOnPull(write) && !isOnAdopted(write),
  );
  const due = issue.plot === 'review' ? 1 : 0;
  if (length !== due) yield `${nameOf(issue)} got ${length} answers to its review, not ${due}.`;
}
