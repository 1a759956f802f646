import type { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import type { Network } from '../adapters/gateway/network.ts';
import type { Mirrors } from '../adapters/git/mirrors.ts';
import type { GitHub } from '../adapters/github/client.ts';
import type { MarkdownFilter } from '../adapters/markdown/markdown-filter.ts';
import type { Circuits } from '../adapters/outages/circuits.ts';
import type { Sandbox } from '../adapters/sandbox/sandbox.ts';
import type { HostFolder } from '../adapters/store/host-folder.ts';
import type { Records } from '../adapters/store/records.ts';
import type { ServedRepos } from '../adapters/store/served-repos.ts';
import type { Store } from '../adapters/store/store.ts';
import type { InstallCache } from '../adapters/workspaces/install-cache.ts';
import type { Config } from '../config/control-schema.ts';
import type { Endpoint, Environment, Receiver } from '../config/secrets.ts';
import { withProfile } from '../core/contract/profile.ts';
import type { IssueRecord } from '../core/record/record.ts';
import type { Redactor } from '../core/redactor.ts';

/** What a worker gives its activities. */
export interface Services {
  config: Config;
  endpoints: Record<string, Endpoint>;
  receivers: Record<string, Receiver>;
  temporal: Client;
  github: GitHub;
  circuits: Circuits;
  store: Store;
  records: Records;
  served: ServedRepos;
  host: HostFolder;
  mirrors: Mirrors;
  installs: InstallCache;
  markdown: MarkdownFilter;
  sandbox: Sandbox;
  network: Network;
  /** The `host:port` of Control's listeners and of Temporal. */
  forbidden: string[];
  /** Of which a provider gets only the variables that it was granted. */
  env: Environment;
  redactor: Redactor;
  log: Logger;
}

/** The repository's name in `repos`, under which the operator grants it things. A rename on GitHub does not change it. */
export async function listedNameOf({ served }: Services, { repoId, repo }: IssueRecord): Promise<string> {
  return (await served.listedName(repoId, repo)) ?? '';
}

/** The same, with the model and the budget of the run's profile. */
export function forRun(services: Services, { run }: IssueRecord): Services {
  return { ...services, config: withProfile(services.config, run) };
}
