/** SHA-256, in hex. */
export interface Digests {
  manifest: string;
  implementation: string;
}

/** What the reviewer of a provider that writes must have confirmed. */
export const CONFIRMATIONS = {
  idempotency: 'A second call with the same key changes nothing more.',
  scope: 'It changes nothing outside the scope that it is called with.',
  reporting: 'It reports success only once the change is made.',
} as const;

/** Keys are spelt as in the file. */
export interface ConformanceReport {
  provider: string;
  reviewed_by: string;
  manifest_sha256: string;
  implementation_sha256: string;
  confirmed: Record<string, string | undefined>;
}

/** Why a report does not vouch for this provider as it is now. */
export function conformanceProblem(name: string, now: Digests, report: ConformanceReport): string | undefined {
  if (report.provider !== name) return `its conformance report is about ${report.provider}`;
  const changed = (['manifest', 'implementation'] as const).filter((part) => report[`${part}_sha256`] !== now[part]);
  if (changed.length > 0) {
    return `its conformance report is stale: its ${changed.join(' and its ')} changed after ${report.reviewed_by} reviewed it`;
  }
  const missing = Object.keys(CONFIRMATIONS).filter((point) => !Object.hasOwn(report.confirmed, point));
  return missing.length > 0 ? `its conformance report does not confirm ${missing.join(', ')}` : undefined;
}
