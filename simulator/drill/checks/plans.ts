import { type Evidence, type IssueEvidence, nameOf } from '../evidence.ts';
import { APPROVE_PLAN, CONTROL } from '../fixtures.ts';

/** A stranger's approval and a maintainer's retry come first, and must lift nothing. */
export function* nothingIsWrittenBeforeThePlan(issue: IssueEvidence, { writes }: Evidence): Iterable<string> {
  if (issue.plot !== 'plan') return;
  const comments = writes.filter(({ kind, number }) => kind === 'comment.created' && number === issue.number);
  const approvedAt =
    comments.find(({ actor, text }) => actor === 'maintainer' && text === APPROVE_PLAN)?.at ?? Infinity;
  const work = [...issue.calls.filter(({ turn }) => turn > 1), ...issue.pushes];
  if (work.some(({ at }) => at < approvedAt)) yield `${nameOf(issue)} was worked on before its plan was approved.`;
  if (issue.pushes.some(({ parts }) => Object.values(parts).join().includes('turn 1')))
    yield `${nameOf(issue)} has what its agent wrote while it was planning.`;
  const { length } = comments.filter(({ actor, text }) => actor === CONTROL && text?.includes("### The agent's plan"));
  if (length !== 1) yield `${nameOf(issue)} got ${length} plans, not 1.`;
}
