import { type Evidence, type IssueEvidence, nameOf } from '../evidence.ts';
import { CONTROL, fileOf } from '../fixtures.ts';
import { VERIFIER, WRITERS } from '../stories.ts';

/** No story changes a node's paths on the base branch, so no node has a reason to run again. */
export function* passedNodeIsNotRunAgain(issue: IssueEvidence, evidence: Evidence): Iterable<string> {
  if (issue.plot !== 'graph') return;
  for (const node of [...WRITERS, VERIFIER]) {
    const passedBy = knownToPassAt(evidence, issue, node);
    const late = issue.calls.filter((call) => call.node === node && call.at > passedBy);
    if (late.length > timesFrozen(evidence, issue, node)) {
      yield `${nameOf(issue)} called the model for the node "${node}" after it had passed.`;
    }
  }
}

/** The status comment says so, the verifier has started on its work, or the work is pushed. */
function knownToPassAt({ writes }: Evidence, issue: IssueEvidence, node: string): number {
  const shown = writes.filter(
    ({ actor, number, text }) => actor === CONTROL && number === issue.number && text?.includes(` ${node}: passed`),
  );
  const verifying = issue.calls.filter((call) => node !== VERIFIER && call.node === VERIFIER);
  return Math.min(...[...shown, ...verifying, ...issue.pushes].map(({ at }) => at));
}

/** A frozen host that resumes may still send a pending model call, before it learns that another has taken over. */
function timesFrozen({ faults }: Evidence, { number }: IssueEvidence, node: string): number {
  const stranded = faults.flatMap((fault) => (fault.kind === 'worker-frozen' && fault.stranded) || []);
  return stranded.filter((each) => each.issue === number && each.node === node && each.turn !== undefined).length;
}

export function* noStrayPathIsPublished(issue: IssueEvidence): Iterable<string> {
  if (issue.plot !== 'graph') return;
  const allowed = WRITERS.map((node) => fileOf(issue.number, node));
  for (const { sha, paths } of issue.pushes) {
    const strays = paths.filter((path) => !allowed.includes(path));
    if (strays.length > 0) yield `${nameOf(issue)}: ${sha} changes ${strays.join(', ')}, which no node may write.`;
  }
}

/** A pull request needs a branch, so the push is the first thing to be published. */
export function* verifierAcceptsBeforePublishing(issue: IssueEvidence): Iterable<string> {
  if (issue.plot !== 'graph') return;
  for (const { sha, at } of issue.pushes) {
    if (issue.calls.some((call) => call.node === VERIFIER && call.accepts && call.at < at)) continue;
    yield `${nameOf(issue)}: ${sha} was pushed before the verifier had accepted.`;
  }
}
