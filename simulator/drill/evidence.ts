// Everything that the checks can read. It is plain data, and is saved as evidence.json when a check fails.
import type { Write } from '../github/local-github.ts';
import type { FaultKind } from './faults/plan.ts';
import type { Story } from './stories.ts';

export interface Evidence {
  issues: IssueEvidence[];
  /** The local GitHub's log of every change, by anyone. */
  writes: Write[];
  faults: FiredFault[];
  unfiredFaults: FaultKind[];
  /** What Control's processes logged. */
  log: string;
  /** Processes that ended when the drill had not killed them. */
  crashes: string[];
  leftovers: Leftovers;
}

export interface IssueEvidence extends Story {
  number: number;
  labels: string[];
  /** Control's comments, as they read at the end. */
  comments: string[];
  pulls: { number: number; headSha: string; body: string }[];
  pushes: Push[];
  /** The model's log of requests, oldest first. */
  calls: Call[];
  /** When each result of the agent's reached the store. */
  results: { turn: number; node?: string; savedAt: number }[];
  /** Control's own figures, from the Issue's record. */
  recorded: { sessions: number; attempts: number; tokens: number; usd: number };
}

/** A commit that Control pushed. */
export interface Push {
  sha: string;
  /** Whether the repository's check passes when the drill runs it. */
  passes: boolean;
  /** Control's first verification of this commit that passed. */
  verification?: { output: string; at: number };
  at: number;
  /** The Issue's files, by path. */
  parts: Record<string, string>;
  /** What it changes, with every commit under it that the default branch did not have. */
  paths: string[];
  /** Its message and its diff. */
  text: string;
}

export interface Call {
  at: number;
  /** In a graph, each node has a conversation of its own. */
  node?: string;
  turn: number;
  /** It holds the first prompt and nothing else. */
  opensConversation: boolean;
  /** It holds the output of a command. */
  hasWork: boolean;
  /** The model's answer was the verdict `accept`. */
  accepts: boolean;
  /** As the model reported them. */
  tokens: number;
  outputTokens: number;
  request: string;
}

/** A fault that fired. */
export interface FiredFault {
  kind: FaultKind;
  at: number;
  what: string;
  /** The work on hosts that were lost, or were down for so long that Control gave them up. */
  stranded?: Stranded[];
}

export interface Stranded {
  issue: number;
  node?: string;
  /** The session that was open. */
  turn?: number;
  checkpointed: boolean;
}

export interface Leftovers {
  /** What the scheduler still counts as running or waiting. */
  slots: string[];
  sessionWorkflows: string[];
  sandboxProcesses: string[];
}

export function phaseIn(statusComment: string | undefined): string | undefined {
  return /Control: ([\w-]+)\n/.exec(statusComment ?? '')?.[1];
}

export function nameOf({ number, plot, agent }: IssueEvidence, node?: string): string {
  return `#${number} (${plot}, ${node ? `node ${node}` : agent})`;
}
