import type { Conversation } from '../issue/conversation.ts';
import type { OneOf } from '../issue/state.ts';

/** One version of the plan. `result` is the attempt whose stored result has its text. */
export interface PlanVersion {
  version: number;
  result: number;
  /** Empty when it names none, and so bounds nothing. */
  paths: string[];
  /** Its challenge, once that is posted: the agent, and the attempt whose stored result has the findings. */
  challenge?: { by: string; result: number } | undefined;
}

/** What the agent means to do, which a person approves before anything is written. */
export type Plan = OneOf<
  | { state: 'drafting'; version?: number | undefined }
  | ({ state: 'drafted'; review?: PlanReview | undefined } & PlanVersion)
  /** `comment` is the id of the comment that shows it. */
  | ({ state: 'proposed'; comment: number } & PlanVersion)
  | ({ state: 'approved'; by: string } & PlanVersion)
>;

/** The challenge of a plan. */
export interface PlanReview extends Conversation {
  agent: string;
  /** The attempt whose stored result has the findings. */
  result?: number;
}

export interface PlanData {
  plan?: Plan | undefined;
  /** The agent's answer, when it was only asked a question. */
  answer?: { result: number; isPosted?: boolean };
  /** Those that count, until the change is published. */
  labels?: string[] | undefined;
}

/** Whether nothing may be written yet. */
export function isPlanning({ plan }: PlanData): boolean {
  return plan !== undefined && plan.state !== 'approved';
}
