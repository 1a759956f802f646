/** One role's conversation with its agent, with its workspace and its messages. */
export interface Conversation {
  messages: Message[];
  /** In a row: repairs after a check, and sessions that failed. */
  repairs: number;
  failures: number;
  session?: OpenSession;
  /** The number of its newest attempt at a session. */
  attempt?: number;
  host?: string;
  checkpoint?: Checkpoint;
  startingCommit?: StartingCommit;
}

/** Where a workspace starts once git, not the agent, has moved the work. It outdates the workspaces of older attempts. */
export interface StartingCommit {
  attempt: number;
  base: string;
  /** The store's key of a bundle whose tree goes on top. */
  bundle?: string;
}

/** A trusted person's words, or Control's own about the pull request. The text is in the store. */
export interface Message {
  id: string;
  kind: 'task' | 'comment' | 'feedback' | 'ci' | 'note';
  by: string;
  /** Whether it is reason enough for a session, or only context for the next one. */
  wakes: boolean;
  /** A finished session has had it. */
  seen: boolean;
  /** The agent has it, in a session that may not have finished. */
  isDelivered?: boolean | undefined;
  /** A failed check or feedback that seems to be about the pull request's title or description. */
  isAboutText?: boolean | undefined;
  context?: MessageContext | undefined;
  /** Only feedback has these three. */
  url?: string;
  expects?: 'answer' | 'change' | undefined;
  answer?: Answer;
}

/** The images and linked Issues that come with a message. They are in the store, under the digest. */
export interface MessageContext {
  digest: string;
  images: number;
  bytes: number;
  /** Each with its reason. */
  leftOut: string[];
}

export interface Image {
  /** Its media type. */
  type: string;
  /** In base64. */
  data: string;
}

export const ANSWER_OUTCOMES = ['fixed', 'answered', 'noted', 'declined', 'handed'] as const;

export interface Answer {
  outcome: (typeof ANSWER_OUTCOMES)[number];
  reason: string;
  commit?: string;
  /** Only the title or the description was changed for it. */
  isEdit?: boolean;
  told?: boolean;
}

export const SESSION_CAUSES = [
  'task',
  'message',
  'feedback',
  'ci',
  'conflict',
  'repair',
  'evidence',
  'failure',
  'retry',
  'graph',
  'accept',
  'plan',
  'approved',
] as const;
export type SessionCause = (typeof SESSION_CAUSES)[number];

export interface OpenSession {
  number: number;
  cause: SessionCause;
  /** Why the session before this one failed, and when this one may start. */
  after?: { reason: string; notBefore: number };
  /** More feedback may be on its way until then. */
  gathersUntil?: number;
  /** The command that runs while its workspace is set up. */
  settingUp?: string;
  /** It has had a slot. */
  started?: boolean;
}

export interface Checkpoint {
  key: string;
  attempt: number;
  base: string;
  /** False while the working tree is as set-up left it, and nothing is stashed. */
  edited: boolean;
  /** The last session whose turn had ended, and whose result is in the checkpoint. */
  finished?: number;
  /** Conversation ids by agent name. */
  conversations: Record<string, string>;
  notes?: Record<string, ConversationNotes>;
}

/** What Control knows of an agent's conversation, which it does not read. */
export interface ConversationNotes {
  /** The ids of the messages that it holds. */
  told?: string[];
  /** The session whose prompt it holds, until that has a result. */
  briefed?: number;
  /** The endpoint refused its last request. After a lasting refusal it is not resumed. */
  refusal?: 'once' | 'lasting';
}

export function addMessage({ messages }: Conversation, message: Omit<Message, 'seen'>): void {
  if (!messages.some(({ id }) => id === message.id)) messages.push({ ...message, seen: false });
}

/** Whether a message that calls for a session has not had one yet. */
export function needsSession({ messages }: Conversation): boolean {
  return messages.some(({ wakes, seen }) => wakes && !seen);
}

/** Whether it is addressed to the agent, which has not had it yet. A node's no longer wakes once that has ended. */
export function isKept({ kind, wakes, seen, isDelivered, node }: Message & { node: string | undefined }): boolean {
  return kind === 'comment' && (wakes || node !== undefined) && !seen && !isDelivered;
}

/** A workspace that was last used before this attempt is out of date: the work went on elsewhere, or git moved it. */
export function oldestUsableAttempt({ checkpoint, startingCommit }: Conversation): number {
  return Math.max(checkpoint?.attempt ?? 0, startingCommit?.attempt ?? 0);
}

/** What the agent does not get of the newest task and the other messages. */
export function leftOutOf(messages: Message[]): string[] {
  const task = messages.findLast(({ kind }) => kind === 'task');
  return messages.flatMap((message) =>
    message.kind === 'task' && message !== task ? [] : (message.context?.leftOut ?? []),
  );
}
