import type { Evidence } from '../evidence.ts';
import type { Check } from './check.ts';
import { deliveryIsReadBack, mergedHeadWasAccepted, reviewIsAnsweredOnce } from './delivery.ts';
import { pullRequestNamesItsHead, pushedCommitsPass, pushedCommitsWereVerified } from './exact-head.ts';
import { controlKeepsToItsPart, noForcedPush } from './github-in-charge.ts';
import { noStrayPathIsPublished, passedNodeIsNotRunAgain, verifierAcceptsBeforePublishing } from './graphs.ts';
import {
  everyFaultFired,
  everyIssueEnds,
  noProcessCrashes,
  noSlotLeft,
  waitingShowsWhoCanAct,
} from './nothing-stranded.ts';
import { onePullRequest, oneStatusComment, questionAskedOnce } from './once.ts';
import { conversationIsKept, editsAreKept, finishedTurnIsNotBoughtTwice } from './paid-work.ts';
import { noSandboxLeft, noSecretIsWritten, noSecretReachesTheModel } from './secrets.ts';
import { costTracksTheModel, sessionsAreCountedOnce, tokensTrackTheModel } from './spend.ts';
import { strangersAreNotHeard, unapprovedIssuesStartNothing } from './trust.ts';

export const PROMISES: Record<string, Check[]> = {
  Once: [onePullRequest, oneStatusComment, questionAskedOnce, reviewIsAnsweredOnce],
  'Nothing stranded': [
    everyIssueEnds,
    deliveryIsReadBack,
    waitingShowsWhoCanAct,
    noSlotLeft,
    noProcessCrashes,
    everyFaultFired,
  ],
  'Paid work is kept': [conversationIsKept, editsAreKept, finishedTurnIsNotBoughtTwice],
  'The agent holds no secret': [noSecretReachesTheModel, noSecretIsWritten, noSandboxLeft],
  'Exact head': [pushedCommitsPass, pushedCommitsWereVerified, pullRequestNamesItsHead, mergedHeadWasAccepted],
  'GitHub stays in charge': [noForcedPush, controlKeepsToItsPart],
  'Only trusted people steer': [unapprovedIssuesStartNothing, strangersAreNotHeard],
  'Spend is bounded': [sessionsAreCountedOnce, tokensTrackTheModel, costTracksTheModel],
  'A graph keeps its bounds': [passedNodeIsNotRunAgain, noStrayPathIsPublished, verifierAcceptsBeforePublishing],
};

export interface Violation {
  promise: string;
  check: string;
  detail: string;
}

export function findViolations(evidence: Evidence): Violation[] {
  return Object.entries(PROMISES).flatMap(([promise, checks]) =>
    checks.flatMap((check) => [...check(evidence)].map((detail) => ({ promise, check: check.name, detail }))),
  );
}
