import type { Conversation } from '../issue/conversation.ts';
import type { ProviderReceipt } from '../providers/call.ts';
import type { Outcome } from './outcome.ts';
import type { Route } from './route.ts';

export type ChallengeRule = 'material' | 'always' | 'never';

/** One reading of one commit by the reviewer. */
export interface ChallengeReview extends Conversation {
  sha: string;
  /** The commit of the base that it branches from. */
  baseSha: string;
  provider: { class: string; name: string };
  /** For a review by an agent. */
  agent?: string;
  /** The attempt whose stored result has the findings. A provider's is set before it is asked. */
  result?: number;
  /** Set once they are on the pull request. */
  findings?: number;
}

/** The one independent review that a pull request gets. */
export interface Challenge extends ChallengeReview {
  /** The one check of what the coordinator says it fixed. Its findings are those that are not. */
  recheck?: ChallengeReview;
  /** When findings were last posted. Whoever approved before then has not judged them. */
  raisedAt?: number;
}

export interface ContractData {
  challenge?: Challenge;
  /** Of the newest commit that passed. */
  route?: Route;
  /** The coordinator has had its one request for an outcome plan. */
  outcomePlanAsked?: boolean;
}

export interface OutcomeData {
  /** One for each round that has any. */
  outcomes: Outcome[];
  lastOutcomeComment?: number;
  providerCalls: ProviderReceipt[];
}
