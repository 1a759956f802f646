import { median, range } from 'es-toolkit';
import { plainSandbox } from '../../simulator/plain-sandbox.ts';
import { label, openIssues, passChecks, reaches, until, written } from '../actions.ts';
import { runBaseline } from '../baseline.ts';
import type { Figures } from '../figures.ts';
import { FILES } from '../fixtures.ts';
import { type Testbed, withTestbed } from '../testbed.ts';

const CONFIG = { limits: { open_pull_requests: 100 } };

interface Wakes {
  control: number[];
  baseline: number[];
}

/** Control and the baseline alternate, so that both see the same load. */
async function timeWakes(bed: Testbed, rounds: number): Promise<Wakes> {
  const { calls } = bed.model;
  const sandbox = plainSandbox();
  const wakes: Wakes = { control: [], baseline: [] };
  const numbers = await openIssues(bed, rounds);
  passChecks(bed);
  bed.sendWebhooks();
  for (const number of numbers) {
    const next = calls.length;
    await label(bed, [number]);
    const { at } = await until('the first model request', () => calls[next]);
    // The webhook leaves with this write.
    wakes.control.push(at - (written(bed, 'issue.labeled').at(-1)?.at ?? Number.NaN));
    await reaches(bed, 'in-review', number);
    await until('the last request after CI', () => Date.now() - (bed.github.requests().at(-1)?.at ?? 0) > 1000);

    const [first, start] = [calls.length, Date.now()];
    await runBaseline(bed, sandbox);
    wakes.baseline.push((calls[first]?.at ?? Number.NaN) - start);
  }
  return wakes;
}

export async function wake(): Promise<Figures> {
  const { control, baseline } = await withTestbed({ config: CONFIG }, (bed) => timeWakes(bed, 20));
  const [wakeMs, wakeBaselineMs] = [median(control), median(baseline)];
  return { wakeRatio: wakeMs / wakeBaselineMs, wakeMs, wakeBaselineMs };
}

export async function largeWake(): Promise<Figures> {
  const many = range(50_000).map((index) => [`src/${index % 500}/${index}.txt`, `File ${index}\n`]);
  const files = { ...FILES, ...Object.fromEntries(many) };
  const { control, baseline } = await withTestbed({ config: CONFIG, files }, (bed) => timeWakes(bed, 4));
  const [first = Number.NaN, ...later] = control;
  return { largeFirstWakeMs: first, largeWakeMs: median(later), largeWakeBaselineMs: median(baseline) };
}
