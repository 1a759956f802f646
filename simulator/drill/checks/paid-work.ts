import { type Call, type Evidence, type IssueEvidence, nameOf, type Stranded } from '../evidence.ts';
import { fileOf } from '../fixtures.ts';
import { writersOf } from '../stories.ts';

export function* conversationIsKept(issue: IssueEvidence, evidence: Evidence): Iterable<string> {
  const hasWork = new Map<Call['node'], boolean>();
  for (const call of issue.calls) {
    const isRestart = hasWork.get(call.node) && call.opensConversation;
    if (isRestart && strandedBefore(evidence, issue, call).every(({ checkpointed }) => checkpointed)) {
      yield `${nameOf(issue, call.node)} began its conversation again, though its workspace or a checkpoint was there.`;
    }
    hasWork.set(call.node, !call.opensConversation && (hasWork.get(call.node) || call.hasWork));
  }
}

export function* editsAreKept(issue: IssueEvidence): Iterable<string> {
  for (const { sha, parts } of issue.pushes.slice(-1)) {
    for (const { node, turns } of writersOf(issue.plot)) {
      const part = parts[fileOf(issue.number, node)] ?? '';
      // A plan's first turn may not write.
      for (let turn = issue.plot === 'plan' ? 2 : 1; turn <= turns; turn++) {
        if (!part.includes(`turn ${turn}\n`)) yield `${nameOf(issue, node)}: ${sha} lacks the edit of turn ${turn}.`;
      }
    }
  }
}

/** A turn may be repeated if its host was lost after it saved the result and before it closed the session. */
export function* finishedTurnIsNotBoughtTwice(issue: IssueEvidence, evidence: Evidence): Iterable<string> {
  const repeated = issue.calls.find(
    (call) =>
      issue.results.some(({ node, turn, savedAt }) => node === call.node && turn === call.turn && savedAt < call.at) &&
      !strandedBefore(evidence, issue, call).some(({ turn }) => turn === call.turn),
  );
  if (repeated)
    yield `${nameOf(issue, repeated.node)} called the model for turn ${repeated.turn} after its result was saved.`;
}

function strandedBefore({ faults }: Evidence, { number }: IssueEvidence, call: Call): Stranded[] {
  const stranded = faults.filter(({ at }) => at <= call.at).flatMap((fault) => fault.stranded ?? []);
  return stranded.filter(({ issue, node }) => issue === number && node === call.node);
}
