/** One conversation with its workspace and its inbox: the coordinator's, or a graph node's. */
export interface Lane {
  messages: Message[];
  /** In a row: repairs after a check, and sessions that failed. */
  repairs: number;
  failures: number;
  session?: OpenSession;
  host?: string;
  checkpoint?: Checkpoint;
  footing?: Footing;
}

/** Where a workspace starts once git, not the agent, has moved the work. It outdates every older workspace. */
export interface Footing {
  fence: number;
  base: string;
  /** The store's key of a bundle whose tree goes on top. */
  bundle?: string | undefined;
}

/** A trusted person's words, or Control's own about the pull request. The text is in the store. */
export interface Message {
  id: string;
  kind: 'task' | 'comment' | 'feedback' | 'ci' | 'note';
  by: string;
  /** Whether it is reason enough for a session, or only context for the next one. */
  wakes: boolean;
  seen: boolean;
  /** Feedback has these: the messages of that kind are the ledger. */
  url?: string;
  answer?: Answer;
}

export interface Answer {
  outcome: 'fixed' | 'declined' | 'handed';
  reason: string;
  commit?: string;
  told?: boolean;
}

export type SessionCause =
  'task' | 'message' | 'feedback' | 'ci' | 'conflict' | 'repair' | 'failure' | 'retry' | 'graph' | 'plan';

export interface OpenSession {
  number: number;
  cause: SessionCause;
  /** Why the session before this one failed, and when this one may start. */
  after?: { reason: string; notBefore: number };
  /** More feedback may be on its way until then. */
  gathersUntil?: number;
  /** The command that runs while its workspace is set up. */
  settingUp?: string | undefined;
  /** A node's session has had a slot. */
  started?: boolean;
}

export interface Checkpoint {
  key: string;
  fence: number;
  base: string;
  /** False while the working tree is as set-up left it, and nothing is stashed. */
  edited: boolean;
  /** The last session whose turn had ended, and whose result is in the checkpoint. */
  finished?: number | undefined;
  /** Conversation ids by agent name. */
  conversations: Record<string, string>;
  notes?: Record<string, ConversationNotes> | undefined;
}

/** What Control knows of an agent's conversation, which it does not read. */
export interface ConversationNotes {
  /** The ids of the messages that it holds. */
  told?: string[] | undefined;
  /** The session whose prompt it holds, until that has a result. */
  briefed?: number | undefined;
  /** The endpoint refused its last request. After a lasting refusal it is not resumed. */
  refusal?: 'once' | 'lasting' | undefined;
}
