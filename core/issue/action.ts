import type { OneOf } from './state.ts';

/** An operation that applies to an Issue now, with the input that it needs. */
export type Action = OneOf<
  | { name: 'run' | 'retry' | 'dismiss' }
  | { name: 'stop'; node?: string }
  | { name: 'tell'; node?: string; isAnswer?: boolean }
  /** Without a path when the record does not say which. */
  | { name: 'allow'; path?: string }
  /** `revision` changes with the plan or the node. `objective` is what an effect would do. */
  | {
      name: 'approve';
      what: 'plan' | 'push' | 'head' | 'effect';
      subject: string;
      revision?: number;
      objective?: string;
    }
>;

/** Who approves, and what shows that they could see what they approve: a comment's id, or a plan's version. */
export interface Approver {
  by: string;
  bot?: boolean | undefined;
  at: string;
  comment?: number;
  version?: number | undefined;
}
