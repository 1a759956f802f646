import type { Client } from '@temporalio/client';
import type { Watch } from '../../adapters/store/document-kinds.ts';
import type { ServedRepos } from '../../adapters/store/served-repos.ts';
import type { Store } from '../../adapters/store/store.ts';
import { readWatches } from '../../adapters/store/watched-pulls.ts';
import { sweepNow } from '../../adapters/temporal/discovery-schedule.ts';
import { hintIssue } from '../../adapters/temporal/signals.ts';
import type { Config } from '../../config/control-schema.ts';
import type { IssueRef } from '../../core/names.ts';
import { timingOf } from '../../core/workflow-inputs.ts';

export interface Subject {
  commit?: string | undefined;
  branch?: string | undefined;
  pull?: number | undefined;
}

/** The ways to tell Control that GitHub has changed. Each resolves once Temporal has stored the hint. */
export interface Hints {
  serves(repo: Omit<IssueRef, 'number'>): Promise<boolean>;
  issue(issue: IssueRef): Promise<void>;
  /** The Issues that wait on a commit's checks, on a branch or on a pull request. */
  watching(repoId: number, subject: Subject): Promise<number[]>;
  /** For a change whose Issues are not known, such as a blocker that closed. */
  everything(): Promise<void>;
}

export function createHints(config: Config, temporal: Client, store: Store, served: ServedRepos): Hints {
  return {
    serves: async ({ repoId, repo }) => (await served.listedName(repoId, repo)) !== undefined,
    issue: (issue) => hintIssue(temporal, issue, timingOf(config)),
    async watching(repoId, { commit, branch, pull }) {
      const isAbout = (watch: Watch): boolean =>
        Boolean(
          (commit && watch.commits.includes(commit)) ||
            (branch && watch.base === branch) ||
            (pull && watch.pull === pull),
        );
      return (await readWatches(store, repoId)).filter(([, watch]) => isAbout(watch)).map(([number]) => number);
    },
    everything: () => sweepNow(temporal),
  };
}
