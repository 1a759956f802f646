/** All that a node returns. Its transcript stays its own. */
export interface Report {
  /** A verifier's. */
  verdict: 'accept' | 'reject' | null;
  facts: string[];
  findings: string[];
  evidence: string[];
  unknowns: string[];
  downstream: string;
  proposals: string[];
  /** Control's own reading of the diff, and of the checks that it ran. */
  changed?: string[];
  checks?: string[];
}
