import type { Client } from '@temporalio/client';
import type { ServedRepos } from '../adapters/store/served-repos.ts';
import { sweepNow } from '../adapters/temporal/discovery-schedule.ts';
import { hintIssue } from '../adapters/temporal/signals.ts';
import type { Config } from '../config/control-schema.ts';
import type { IssueRef } from '../core/names.ts';
import { timingOf } from '../core/workflow-inputs.ts';

/** The ways to tell Control that GitHub has changed. Each resolves once Temporal has stored the hint. */
export interface Hints {
  serves(repo: Omit<IssueRef, 'number'>): Promise<boolean>;
  issue(issue: IssueRef): Promise<void>;
  /** For a change whose Issues are not known, such as a blocker that closed. */
  everything(): Promise<void>;
}

export function createHints(config: Config, temporal: Client, served: ServedRepos): Hints {
  return {
    serves: async ({ repoId, repo }) => (await served.listedName(repoId, repo)) !== undefined,
    issue: (issue) => hintIssue(temporal, issue, timingOf(config)),
    everything: () => sweepNow(temporal),
  };
}
