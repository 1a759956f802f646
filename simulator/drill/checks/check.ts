import type { Evidence, IssueEvidence } from '../evidence.ts';

/** Yields a sentence for each thing that is wrong. The function's name is the check's name. */
export type Check = (evidence: Evidence) => Iterable<string>;

export function nameOf({ number, plot, agent }: IssueEvidence, node?: string): string {
  return `#${number} (${plot}, ${node ? `node ${node}` : agent})`;
}
