import type { AllPorts } from '../activities/index.ts';
import type { Ports } from '../activities/ports.ts';
import { Preflight } from '../activities/session/preflight.ts';
import { forbiddenAddresses, operatorsNetwork } from '../adapters/gateway/network.ts';
import { Mirrors } from '../adapters/git/mirrors.ts';
import { MarkdownFilter } from '../adapters/markdown/markdown-filter.ts';
import { Circuits } from '../adapters/outages/circuits.ts';
import { callProvider } from '../adapters/providers/call.ts';
import { HostFolder } from '../adapters/store/host-folder.ts';
import { InstallCache } from '../adapters/workspaces/install-cache.ts';
import type { Environment } from '../config/secrets.ts';

/** Longer than a step's quick retries take, so that a blip is no outage. */
const DOWN_AFTER_MS = 5000;

type SharedPorts = Ports<'config' | 'temporal' | 'store' | 'records' | 'served' | 'github' | 'redactor' | 'log'>;

/** Adds what only a worker has to the ports that it shares with the listeners. Disposing of `parts` closes them. */
export async function openPorts(
  given: SharedPorts & Ports<'sandbox' | 'endpoints'>,
  { env, exposedPorts }: { env: Environment; exposedPorts: number[] | undefined },
  parts: AsyncDisposableStack,
): Promise<AllPorts> {
  const { config } = given;
  const host = parts.adopt(await HostFolder.claim(config.data_dir), (claimed) => claimed.release());
  const forbidden = forbiddenAddresses(config, exposedPorts);
  return {
    ...given,
    host,
    mirrors: new Mirrors(host),
    installs: parts.adopt(new InstallCache(host, config.host.install_cache_mb), (cache) => cache.close()),
    markdown: parts.adopt(new MarkdownFilter(), (filter) => filter.close()),
    network: operatorsNetwork(config, forbidden, env),
    circuits: new Circuits({ downAfterMs: DOWN_AFTER_MS, backoffMs: config.recovery.backoff }),
    preflight: new Preflight({ ...given, host }),
    callProvider: (name, request) => callProvider({ ...given, host, forbidden, env }, name, request),
  };
}
