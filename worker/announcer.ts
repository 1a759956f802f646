import { limitAsync } from 'es-toolkit';
import type { Ports } from '../activities/ports.ts';
import { ensureDiscovery } from '../adapters/temporal/discovery-schedule.ts';
import { queueSettingsOf, signalScheduler } from '../adapters/temporal/signals.ts';
import type { Config } from '../config/control-schema.ts';
import { messageOf } from '../core/errors.ts';
import type { HostReport } from '../core/queue/state.ts';
import { timingOf } from '../core/step.ts';
import { configureAction, hostSignal } from '../workflows/messages.ts';

export function capacityOf({ host, limits }: Config): number {
  return host.capacity ?? limits.sessions;
}

/**
 * Reports this host to the scheduler. Settings that Temporal has not had yet go along, to the scheduler and to the
 * polls, so the next report makes up for one that failed.
 */
export function createAnnouncer(
  current: () => Ports<'config' | 'temporal' | 'host'>,
  warn: (message: string) => void,
): (state: HostReport['state']) => Promise<void> {
  let told: Config | undefined;
  let hasLeft = false;

  return limitAsync(async (state: HostReport['state']) => {
    if (hasLeft) return;
    hasLeft = state === 'leaving';
    const { config, temporal, host } = current();
    const settings = queueSettingsOf(config);
    const isNews = config !== told && !hasLeft;
    if (isNews) await signalScheduler(temporal, settings, configureAction.signal, settings);
    await signalScheduler(temporal, settings, hostSignal, { name: host.name, capacity: capacityOf(config), state });
    // A full disk must not keep a worker from starting: its cleanup is what makes room.
    if (!hasLeft) await host.markAlive().catch((error: unknown) => warn(messageOf(error)));
    if (isNews) await ensureDiscovery(temporal, timingOf(config));
    told = config;
  }, 1);
}
