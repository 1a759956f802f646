import type { Observation } from '../../simulator/github/observations.ts';

export interface Contract {
  /** Pass this to `startLocalGitHub`. */
  observe(observation: Observation): void;
  /** Everything so far that GitHub's published descriptions do not allow. */
  readonly violations: string[];
}

/** Checks are made when `violations` is read, so that compiling a schema never holds up the server. */
export function createContract(): Contract {
  const unchecked: Observation[] = [];
  const violations: string[] = [];
  return {
    observe: (observation) => void unchecked.push(observation),
    get violations() {
      violations.push(...unchecked.splice(0).flatMap(globalThis.gitHubViolationsIn));
      return [...violations];
    },
  };
}
