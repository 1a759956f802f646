import type { Call, Evidence, IssueEvidence, Stranded } from '../evidence.ts';
import { ENDINGS } from '../stories.ts';
import { nameOf } from './check.ts';

export function* conversationIsKept(evidence: Evidence): Iterable<string> {
  for (const issue of evidence.issues) {
    let hasWork = false;
    for (const call of issue.calls) {
      const isRestart = hasWork && call.opensConversation;
      if (isRestart && strandedBefore(evidence, issue, call).every(({ checkpointed }) => checkpointed)) {
        yield `${nameOf(issue)} began its conversation again, though its workspace or a checkpoint was there.`;
      }
      hasWork = !call.opensConversation && (hasWork || call.hasWork);
    }
  }
}

export function* editsAreKept({ issues }: Evidence): Iterable<string> {
  for (const issue of issues) {
    for (const { sha, part } of issue.pushes.slice(-1)) {
      for (let turn = 1; turn <= ENDINGS[issue.plot].sessions; turn++) {
        if (!part.includes(`turn ${turn}\n`)) yield `${nameOf(issue)}: ${sha} lacks the edit of turn ${turn}.`;
      }
    }
  }
}

/** A host that goes between saving the result and closing the session takes the proof with it that the turn ended. */
export function* finishedTurnIsNotBoughtTwice(evidence: Evidence): Iterable<string> {
  for (const issue of evidence.issues) {
    const repeated = issue.calls.find(
      (call) =>
        issue.results.some(({ turn, savedAt }) => turn === call.turn && savedAt < call.at) &&
        !strandedBefore(evidence, issue, call).some(({ turn }) => turn === call.turn),
    );
    if (repeated) yield `${nameOf(issue)} called the model for turn ${repeated.turn} after its result was saved.`;
  }
}

function strandedBefore({ faults }: Evidence, { number }: IssueEvidence, call: Call): Stranded[] {
  const stranded = faults.filter(({ at }) => at <= call.at).flatMap((fault) => fault.stranded ?? []);
  return stranded.filter(({ issue }) => issue === number);
}
