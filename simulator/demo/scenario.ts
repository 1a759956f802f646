import type { Screen } from '../../adapters/screen.ts';
import type { RecordReader } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import type { Config } from '../../config/control-schema.ts';
import type { Environment } from '../../config/secrets.ts';
import type { IssueRef } from '../../core/names.ts';
import type { RepositoryCopy } from './repository-copy.ts';

/** What every part of the demo is given. */
export interface DemoContext {
  /** A temporary folder, removed at the end. */
  dir: string;
  progress: Screen;
  signal: AbortSignal;
  /** Undone in reverse order, however the demo ends. */
  cleanup: AsyncDisposableStack;
}

/** The demo's one Issue, and where Control stores its record and files. */
export interface StoredIssue {
  issue: IssueRef;
  store: Store;
  records: RecordReader;
}

export interface ModelChoice {
  name: string;
  agent: Config['agents'][string];
  endpoint: Omit<Config['endpoints'][string], 'key_env' | 'key_file'>;
  key: string;
  /** Those that hold secrets for the endpoint's headers. */
  variables?: Environment;
}

/** All that differs between the scripted demo and a live one. */
export interface Scenario {
  repo: string;
  /** The git repository that the local GitHub copies. */
  source: string;
  issue: { title: string; body: string };
  /** The Issue gets the label `plan-first`, and the maintainer approves the plan. */
  plansFirst?: boolean;
  /** In place of an Issue, the maintainer labels a pull request with this change. */
  pull?: { path: string; content: string; branch: string };
  model: ModelChoice;
  /** For a graph's nodes, on the same endpoint. */
  otherAgents?: Config['agents'];
  sandbox: Config['sandbox'];
  budget?: Config['budget'];
  prices?: Config['prices'];
  /** The operator's own key files and data, which no sandbox may see. */
  hiddenPaths?: string[];
  /** The user's repository, for which the work is saved as a patch. */
  copy?: RepositoryCopy;
}
