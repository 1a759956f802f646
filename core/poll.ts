/** What the last poll of a repository saw. */
export interface PollMemory {
  /** A fingerprint of each open Issue that has a trigger label, by number. */
  issues: Record<number, string>;
  /** A fingerprint of each of Control's recently changed pull requests, by number. */
  pulls: Record<number, string>;
  /** A digest of what each Issue with a pull request waits on, by the Issue's number. */
  watched?: Record<number, string>;
  /** The newest comment in the repository. */
  lastComment?: number | undefined;
  pullsSince?: string | undefined;
  /** Its current name, and the one in control.yaml. */
  names?: string[];
}

/** GitHub's times are whole seconds, so a second change in the same second can look like none. */
const SETTLES_MS = 2000;

/** Never equal to an earlier one while the change is fresh, so the next poll wakes the Issue once more. */
export function fingerprint(facts: unknown[], updatedAt: string, readAt: number): string {
  const fresh = Math.abs(readAt - Date.parse(updatedAt)) < SETTLES_MS;
  return JSON.stringify([...facts, updatedAt, ...(fresh ? [readAt] : [])]);
}

/** The numbers that are new, changed or gone. */
export function differences(before: Record<number, string>, after: Record<number, string>): number[] {
  const numbers = Object.keys({ ...before, ...after }).map(Number);
  return numbers.filter((number) => before[number] !== after[number]);
}
