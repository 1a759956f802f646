import { differenceBy } from 'es-toolkit';
import { reportOutages } from '../adapters/store/repo-outages.ts';
import { messageOf } from '../core/errors.ts';
import type { RepoOutage } from '../core/repo-outage.ts';
import type { Ports } from './ports.ts';
import { repeat, TICK_MS } from './repeat.ts';

type OutagePorts = Ports<'config' | 'circuits' | 'store' | 'host' | 'redactor' | 'log'>;

const REPORTS_PER_LIFETIME = 4;

/** Probes the repositories that are down, and keeps the list of them in the store, where `serve` finds it. */
export function watchOutages({ circuits, store, host, config, redactor, log }: OutagePorts): () => Promise<void> {
  const lifetime = config.recovery.host_timeout;
  const warn = (message: string): void => log.warn(message);
  let known: RepoOutage[] = [];
  let stored: { text: string; at: number } | undefined;

  async function report(outages: RepoOutage[]): Promise<void> {
    const text = JSON.stringify(outages);
    const mustRenew = outages.length > 0 && Date.now() - (stored?.at ?? 0) > lifetime / REPORTS_PER_LIFETIME;
    if (text === stored?.text && !mustRenew) return;
    await reportOutages(store, host.name, outages, lifetime);
    stored = { text, at: Date.now() };
  }

  function check(): Promise<void> {
    circuits.maintain();
    const outages = circuits.outages().map((outage) => ({ ...outage, reason: redactor.scrub(outage.reason) }));
    for (const { reason } of differenceBy(outages, known, ({ repo }) => repo)) warn(reason);
    for (const { repo } of differenceBy(known, outages, ({ repo }) => repo)) log.info(`${repo} answers again.`);
    known = outages;
    return report(outages);
  }

  const stop = repeat(TICK_MS, check, warn);
  return async () => {
    await stop();
    await report([]).catch((error: unknown) => warn(messageOf(error)));
  };
}
