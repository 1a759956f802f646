import type { Conversation } from '../issue/conversation.ts';
import type { ProviderReceipt } from '../providers/call.ts';
import type { Outcome } from './outcome.ts';
import type { Route } from './route.ts';

export type ChallengeRule = 'material' | 'always' | 'never';

/** The one independent review that a pull request gets. */
export interface Challenge extends Conversation {
  sha: string;
  /** The commit of the base that it branches from. */
  baseSha: string;
  provider: { class: string; name: string };
  /** For a review by an agent. */
  agent?: string;
  /** The attempt whose stored result has the findings. */
  result?: number;
  /** Set once they are on the pull request, and with the coordinator. */
  findings?: number;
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
