import { median, range } from 'es-toolkit';
import { label, openIssues, passChecks, reaches, until, written } from '../actions.ts';
import { baselineSandbox, runBaseline } from '../baseline.ts';
import type { Figures } from '../figures.ts';
import { FILES } from '../setting.ts';
import { type Site, withSite } from '../site.ts';

const CONFIG = { limits: { open_pull_requests: 100 } };

interface Wakes {
  control: number[];
  baseline: number[];
}

/** Control and the baseline take turns, so that both meet the same machine. */
async function timeWakes(site: Site, rounds: number): Promise<Wakes> {
  const { calls } = site.model;
  const sandbox = baselineSandbox();
  const wakes: Wakes = { control: [], baseline: [] };
  const numbers = await openIssues(site, rounds);
  passChecks(site);
  site.sendWebhooks();
  for (const number of numbers) {
    const next = calls.length;
    await label(site, [number]);
    const { at } = await until('the first model request', () => calls[next]);
    // The webhook leaves with this write.
    wakes.control.push(at - (written(site, 'issue.labeled').at(-1)?.at ?? Number.NaN));
    await reaches(site, 'in-review', number);
    await until('the reading after CI', () => Date.now() - (site.github.requests().at(-1)?.at ?? 0) > 1000);

    const [first, start] = [calls.length, Date.now()];
    await runBaseline(site, sandbox);
    wakes.baseline.push((calls[first]?.at ?? Number.NaN) - start);
  }
  return wakes;
}

export async function wake(): Promise<Figures> {
  const { control, baseline } = await withSite({ config: CONFIG }, (site) => timeWakes(site, 20));
  const [wakeMs, wakeBaselineMs] = [median(control), median(baseline)];
  return { wakeRatio: wakeMs / wakeBaselineMs, wakeMs, wakeBaselineMs };
}

export async function largeWake(): Promise<Figures> {
  const many = range(50_000).map((index) => [`src/${index % 500}/${index}.txt`, `File ${index}\n`]);
  const files = { ...FILES, ...Object.fromEntries(many) };
  const { control, baseline } = await withSite({ config: CONFIG, files }, (site) => timeWakes(site, 4));
  const [first = Number.NaN, ...later] = control;
  return { largeFirstWakeMs: first, largeWakeMs: median(later), largeWakeBaselineMs: median(baseline) };
}
