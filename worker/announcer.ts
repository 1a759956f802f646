import { isEqual, limitAsync, withTimeout } from 'es-toolkit';
import type { Ports } from '../activities/ports.ts';
import { type Leases, renewHostLease } from '../adapters/store/hosts.ts';
import { ensureDiscovery, ensurePolling } from '../adapters/temporal/discovery-schedule.ts';
import { currentRun, queueSettingsOf, signalScheduler } from '../adapters/temporal/signals.ts';
import type { Config } from '../config/control-schema.ts';
import { messageOf } from '../core/errors.ts';
import { POLLING_ID, SCHEDULER_ID } from '../core/names.ts';
import type { HostReport } from '../core/queue/state.ts';
import { timingOf } from '../core/step.ts';
import { configureAction, hostSignal, hostsSignal } from '../workflows/messages.ts';

const STORE_WITHIN_MS = 2000;

export function capacityOf({ host, limits }: Config): number {
  return host.capacity ?? limits.sessions;
}

/**
 * Keeps the scheduler and the polls running, with this worker's settings and the hosts that are alive. Hosts see each
 * other's leases in the store, so Temporal gets a signal only when something has changed. The next call makes up for
 * one that failed.
 */
export function createAnnouncer(
  current: () => Ports<'config' | 'temporal' | 'store' | 'host'>,
  warn: (message: string) => void,
): (state: HostReport['state']) => Promise<void> {
  let toldConfig: Config | undefined;
  let toldHosts: object | undefined;
  let hasLeft = false;

  return limitAsync(async (state: HostReport['state']) => {
    if (hasLeft) return;
    hasLeft = state === 'leaving';
    const { config, temporal, store, host } = current();
    const settings = queueSettingsOf(config);
    const report = { name: host.name, capacity: capacityOf(config), state };
    const renew = (capacity?: number): Promise<Leases | undefined> =>
      withTimeout(() => renewHostLease(store, host.name, capacity, settings.hostTimeout), STORE_WITHIN_MS).catch(
        () => undefined,
      );
    if (hasLeft) return renew().then(() => signalScheduler(temporal, settings, hostSignal, report));

    // First, so that a host which cannot reach Temporal loses its lease.
    const [scheduler, polling] = await Promise.all([SCHEDULER_ID, POLLING_ID].map((id) => currentRun(temporal, id)));
    const leases = await renew(report.capacity);
    const hosts = { scheduler, capacities: leases?.capacities };
    const areHostsKnown = scheduler && !leases?.hadLapsed && isEqual(toldHosts, hosts);
    const isNews = config !== toldConfig;
    // A signal that fails may have arrived all the same.
    toldHosts = undefined;
    if (isNews) await signalScheduler(temporal, settings, configureAction.signal, settings);
    // Without the store, the host reports for itself each time.
    if (state === 'started' || !leases) await signalScheduler(temporal, settings, hostSignal, report);
    if (leases && !areHostsKnown) await signalScheduler(temporal, settings, hostsSignal, leases.capacities);
    toldHosts = hosts;

    // A full disk must not keep a worker from starting: its cleanup is what makes room.
    await host.markAlive().catch((error: unknown) => warn(messageOf(error)));
    if (isNews || !polling) await ensurePolling(temporal, timingOf(config));
    if (isNews) await ensureDiscovery(temporal, timingOf(config));
    toldConfig = config;
  }, 1);
}
