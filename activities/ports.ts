import type { Client } from '@temporalio/client';
import { pick } from 'es-toolkit';
import type { Logger } from 'pino';
import type { Network } from '../adapters/gateway/network.ts';
import type { Mirrors } from '../adapters/git/mirrors.ts';
import type { GitHub } from '../adapters/github/client.ts';
import type { MarkdownFilter } from '../adapters/markdown/markdown-filter.ts';
import type { Circuits } from '../adapters/outages/circuits.ts';
import type { CallRequest } from '../adapters/providers/call.ts';
import type { Sandbox } from '../adapters/sandbox/sandbox.ts';
import type { HostFolder } from '../adapters/store/host-folder.ts';
import { Records } from '../adapters/store/records.ts';
import type { ServedRepos } from '../adapters/store/served-repos.ts';
import type { Store } from '../adapters/store/store.ts';
import type { HostAttempts } from '../adapters/temporal/host-attempts.ts';
import { wakeIssue } from '../adapters/temporal/signals.ts';
import type { InstallCache } from '../adapters/workspaces/install-cache.ts';
import type { Config } from '../config/control-schema.ts';
import type { Endpoint } from '../config/secrets.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import type { IssueRef } from '../core/names.ts';
import { withProfile } from '../core/profile.ts';
import type { CallResult } from '../core/providers/call.ts';
import type { CapabilityName } from '../core/providers/inventory.ts';
import type { Redactor } from '../core/redactor.ts';
import { timingOf } from '../core/step.ts';

/** Everything that a worker assembles. No activity gets all of it: see the table in `index.ts`. */
export interface WorkerPorts {
  config: Config;
  /** The settings in force now, where `config` has those with which the activity began. */
  newestConfig(): Config;
  /** The agents that a reload has removed since this worker started. */
  formerAgents: Config['agents'];
  endpoints: Record<string, Endpoint>;
  temporal: Client;
  github: GitHub;
  circuits: Circuits;
  store: Store;
  records: Records;
  served: ServedRepos;
  host: HostFolder;
  attempts: HostAttempts;
  mirrors: Mirrors;
  installs: InstallCache;
  markdown: MarkdownFilter;
  sandbox: Sandbox;
  network: Network;
  callProvider<Name extends CapabilityName>(name: string, request: CallRequest<Name>): Promise<CallResult<Name>>;
  redactor: Redactor;
  log: Logger;
}

export type Ports<Name extends keyof WorkerPorts> = Pick<WorkerPorts, Name>;

/** The repository's name in `repos`, which the operator's settings use. A rename on GitHub does not change it. */
export async function listedNameOf({ served }: Ports<'served'>, { repoId, repo }: IssueRecord): Promise<string> {
  return (await served.listedName(repoId, repo)) ?? '';
}

/** The same ports, with the model and the budget of the run's profile. */
export function forRun<Given extends Ports<'config'>>(ports: Given, { run }: IssueRecord): Given {
  return { ...ports, config: withProfile(ports.config, run) };
}

/** For judging an Issue whose step is running: a session goes on although a reload has removed its agent. */
export function withFormerAgents(
  ports: Ports<'config' | 'records' | 'store' | 'formerAgents'>,
): Ports<'config' | 'records'> {
  if (Object.keys(ports.formerAgents).length === 0) return ports;
  const config = { ...ports.config, agents: { ...ports.formerAgents, ...ports.config.agents } };
  return { config, records: new Records(ports.store, config) };
}

/** Tells the Issue's workflow to read GitHub and the record again. */
export function wake(
  { temporal, config }: Ports<'temporal' | 'config'>,
  issue: IssueRef,
  cause: string,
): Promise<void> {
  return wakeIssue(temporal, pick(issue, ['repoId', 'repo', 'number']), timingOf(config), cause);
}
