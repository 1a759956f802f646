import { omit } from 'es-toolkit';
import type { AllPorts } from '../activities/index.ts';
import { checkSigningKey } from '../adapters/git/signing.ts';
import type { TemporalTarget } from '../adapters/temporal/target.ts';
import type { Config } from '../config/control-schema.ts';
import { type Receiver, Secrets } from '../config/secrets.ts';
import { messageOf } from '../core/errors.ts';
import { completePorts, type GivenPorts, openPorts, type PortOptions } from './ports.ts';
import type { Reloader } from './reloader.ts';
import { settingsPorts } from './settings-ports.ts';
import type { WaitForServer } from './wait-for-server.ts';
import { startWorkers } from './workers.ts';

export interface WorkOptions extends PortOptions {
  receivers: Record<string, Receiver>;
  target: TemporalTarget;
  waitFor: WaitForServer;
  reloader: Reloader;
}

/** The half of Control that runs workflows and sessions, on ports that each reload replaces. `parts` stops it. */
export async function startWork(
  given: GivenPorts,
  options: WorkOptions,
  parts: AsyncDisposableStack,
): Promise<{ host: string; failure: Promise<never> }> {
  const { env, receivers, target, waitFor, reloader } = options;
  let ports: AllPorts = { ...(await openPorts(given, options, parts)), newestConfig: (): Config => ports.config };
  const workers = await startWorkers(() => ports, receivers, target, waitFor);
  parts.defer(() => workers.stop());

  reloader.follow(async (config, written) => {
    if (config.commits.signing_key_file) await checkSigningKey(config.commits.signing_key_file);
    const endpoints = new Secrets(config, env).endpoints();
    const formerAgents = omit({ ...ports.formerAgents, ...ports.config.agents }, Object.keys(config.agents));
    const next = completePorts({ ...ports, ...settingsPorts(ports.store, config), endpoints, formerAgents }, options);
    return async () => {
      ports.sandbox.hide(new Secrets(written, env).files());
      ports = next;
      await workers.configure().catch((error: unknown) => {
        throw new Error(`The queue and the polls follow once Temporal answers (${messageOf(error)}).`);
      });
    };
  });
  return { host: ports.host.name, failure: workers.failure };
}
