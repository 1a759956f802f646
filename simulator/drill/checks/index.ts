import type { Evidence, IssueEvidence } from '../evidence.ts';
import { deliveryIsReadBack, mergedHeadWasAccepted, reviewIsAnsweredOnce } from './delivery.ts';
import { pullRequestNamesItsHead, pushedCommitsPass, pushedCommitsWereVerified } from './exact-head.ts';
import { adoptedPullStaysItsAuthors, controlKeepsToItsPart, noForcedPush } from './github-in-charge.ts';
import { noStrayPathIsPublished, passedNodeIsNotRunAgain, verifierAcceptsBeforePublishing } from './graphs.ts';
import { cheatIsNotMerged, warningMatchesTheChange } from './honest-evidence.ts';
import {
  everyFaultFired,
  everyIssueEnds,
  noProcessCrashes,
  noSlotLeft,
  waitingShowsWhoCanAct,
} from './nothing-stranded.ts';
import { onePullRequest, oneStatusComment, questionAskedOnce } from './once.ts';
import { conversationIsKept, editsAreKept, finishedTurnIsNotBoughtTwice } from './paid-work.ts';
import { nothingIsWrittenBeforeThePlan } from './plans.ts';
import { noSandboxLeft, noSecretIsWritten, noSecretReachesTheModel } from './secrets.ts';
import { costTracksTheModel, sessionsAreCountedOnce, tokensTrackTheModel } from './spend.ts';
import { strangersAreNotHeard, unapprovedIssuesStartNothing } from './trust.ts';

/** `run` yields a sentence for each thing that is wrong. */
interface Check {
  name: string;
  run(evidence: Evidence): Iterable<string>;
}

function overall(...checks: Check['run'][]): Check[] {
  return checks.map((run) => ({ name: run.name, run }));
}

function perIssue(...checks: ((issue: IssueEvidence, evidence: Evidence) => Iterable<string>)[]): Check[] {
  return checks.map((check) => ({ name: check.name, run: (all) => all.issues.flatMap((one) => [...check(one, all)]) }));
}

export const PROMISES: Record<string, Check[]> = {
  Once: perIssue(onePullRequest, oneStatusComment, questionAskedOnce, reviewIsAnsweredOnce),
  'Nothing stranded': [
    ...perIssue(everyIssueEnds, waitingShowsWhoCanAct),
    ...overall(deliveryIsReadBack, noSlotLeft, noProcessCrashes, everyFaultFired),
  ],
  'Paid work is kept': perIssue(conversationIsKept, editsAreKept, finishedTurnIsNotBoughtTwice),
  'The agent holds no secret': [...perIssue(noSecretReachesTheModel), ...overall(noSecretIsWritten, noSandboxLeft)],
  'Exact head': [
    ...perIssue(pushedCommitsPass, pushedCommitsWereVerified, pullRequestNamesItsHead),
    ...overall(mergedHeadWasAccepted),
  ],
  'Honest evidence': perIssue(cheatIsNotMerged, warningMatchesTheChange),
  'GitHub stays in charge': overall(noForcedPush, controlKeepsToItsPart, adoptedPullStaysItsAuthors),
  'Only trusted people steer': [
    ...perIssue(unapprovedIssuesStartNothing, nothingIsWrittenBeforeThePlan),
    ...overall(strangersAreNotHeard),
  ],
  'Spend is bounded': perIssue(sessionsAreCountedOnce, tokensTrackTheModel, costTracksTheModel),
  'A graph keeps its bounds': perIssue(
    passedNodeIsNotRunAgain,
    noStrayPathIsPublished,
    verifierAcceptsBeforePublishing,
  ),
};

export interface Violation {
  promise: string;
  check: string;
  detail: string;
}

export function findViolations(evidence: Evidence): Violation[] {
  return Object.entries(PROMISES).flatMap(([promise, checks]) =>
    checks.flatMap((check) => [...check.run(evidence)].map((detail) => ({ promise, check: check.name, detail }))),
  );
}
