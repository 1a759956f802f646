import type { Image } from '../../core/issue/conversation.ts';
import type { Command, OpenSandbox } from '../sandbox/sandbox.ts';
import type { AgentEvent, Turn, TurnEnd, TurnRequest } from './agent.ts';
import type { Launch } from './launch.ts';

/** What a protocol can do to the turn that runs it. */
export interface TurnChannel {
  send(message: object): void;
  emit(event: AgentEvent): void;
  /** A user's message entered the conversation. True when it is one that was steered in. */
  noteMessage(text: string): boolean;
  finish(end: TurnEnd): void;
}

export interface Conversation {
  id: string;
  resumed: boolean;
}

/** One agent's side of one turn. An error from `receive`, `open` or `prompt` fails the turn with its message. */
export interface Protocol {
  receive(message: object): void;
  open(): Promise<Conversation>;
  prompt(text: string, images: Image[]): Promise<void>;
  steer(text: string, images: Image[]): Promise<void>;
  close?(): void;
}

export interface Prepared extends Launch {
  connect(channel: TurnChannel): Protocol;
}

/** How one kind of agent is started and spoken to. */
export interface Driver {
  /** Its program, without arguments. */
  commandIn(sandbox: OpenSandbox): Command;
  prepare(request: TurnRequest): Promise<Prepared>;
  /** For a kind that does not come with Control. */
  isInstalled?(): boolean;
  /** For a kind that has a review mode. */
  startReview?(driver: Driver, request: TurnRequest): Turn;
}
