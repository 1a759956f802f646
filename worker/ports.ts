import type { AllPorts } from '../activities/index.ts';
import type { Ports } from '../activities/ports.ts';
import { Preflight } from '../activities/session/preflight.ts';
import { forbiddenAddresses, operatorsNetwork } from '../adapters/gateway/network.ts';
import { Mirrors } from '../adapters/git/mirrors.ts';
import { MarkdownFilter } from '../adapters/markdown/markdown-filter.ts';
import { Circuits } from '../adapters/outages/circuits.ts';
import { callProvider } from '../adapters/providers/call.ts';
import { HostFolder } from '../adapters/store/host-folder.ts';
import { HostAttempts } from '../adapters/temporal/host-attempts.ts';
import { InstallCache } from '../adapters/workspaces/install-cache.ts';
import type { Environment } from '../config/secrets.ts';

/** Longer than a step's quick retries take, so that a blip is no outage. */
const DOWN_AFTER_MS = 5000;

type SharedPorts = Ports<'config' | 'temporal' | 'store' | 'records' | 'served' | 'github' | 'redactor' | 'log'>;
export type GivenPorts = SharedPorts & Ports<'sandbox' | 'endpoints'>;
type PartialPorts = Omit<AllPorts, 'network' | 'preflight' | 'callProvider'>;

export interface PortOptions {
  env: Environment;
  exposedPorts: number[] | undefined;
}

/** Adds what only a worker has to the ports that it shares with the listeners. Disposing of `parts` closes them. */
export async function openPorts(
  given: GivenPorts,
  options: PortOptions,
  parts: AsyncDisposableStack,
): Promise<AllPorts> {
  const { config } = given;
  const host = parts.adopt(await HostFolder.claim(config.data_dir), (claimed) => claimed.release());
  const lasting = {
    ...given,
    newestConfig: () => config,
    formerAgents: {},
    host,
    attempts: new HostAttempts(host.attempts),
    mirrors: new Mirrors(host),
    installs: parts.adopt(new InstallCache(host, config.host.install_cache_mb), (cache) => cache.close()),
    markdown: parts.adopt(new MarkdownFilter(), (filter) => filter.close()),
    circuits: new Circuits({ downAfterMs: DOWN_AFTER_MS, backoffMs: config.recovery.backoff }),
  };
  return completePorts(lasting, options);
}

/** Makes the ports that hold a copy of the settings. It changes nothing, and throws when a registry has no token. */
export function completePorts(ports: PartialPorts, { env, exposedPorts }: PortOptions): AllPorts {
  const forbidden = forbiddenAddresses(ports.config, exposedPorts);
  return {
    ...ports,
    network: operatorsNetwork(ports.config, forbidden, env),
    preflight: new Preflight(ports),
    callProvider: (name, request) => callProvider({ ...ports, forbidden, env }, name, request),
  };
}
