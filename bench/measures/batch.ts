import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { label, openIssues, until, written } from '../actions.ts';
import { baselineSandbox, runBaseline } from '../baseline.ts';
import { cpuMs, type Figures } from '../figures.ts';
import { type Site, withSite } from '../site.ts';

const ISSUES = 50;
const SLOTS = 10;

type Cpu = Record<'bench' | 'control' | 'commands' | 'temporal', number>;

/** So far, for each Issue. This process holds the stand-ins, and runs the baseline. */
async function cpuOf({ dir, control }: Site): Promise<Cpu> {
  const temporalPid = Number(await readFile(join(dir, 'data/temporal/server.pid'), 'utf8'));
  const relayPid = Number(/^PPid:\s+(\d+)/m.exec(await readFile(`/proc/${temporalPid}/status`, 'utf8'))?.[1]);
  const [bench, ours] = await Promise.all([cpuMs(process.pid), cpuMs(control.pid)]);
  const [temporal, relay] = await Promise.all([cpuMs(temporalPid), cpuMs(relayPid)]);
  return {
    bench: (bench.own + bench.children) / ISSUES,
    control: ours.own / ISSUES,
    commands: ours.children / ISSUES,
    temporal: (temporal.own + relay.own) / ISSUES,
  };
}

export function batch(): Promise<Figures> {
  const config = { limits: { sessions: SLOTS, sessions_per_repo: SLOTS, open_pull_requests: ISSUES } };
  return withSite({ config }, async (site) => {
    // First, while Control has nothing to do.
    const sandbox = baselineSandbox();
    const atFirst = await cpuOf(site);
    const baselineStart = Date.now();
    let left = ISSUES;
    await Promise.all(
      range(SLOTS).map(async () => {
        while (left-- > 0) await runBaseline(site, sandbox);
      }),
    );
    const batchBaselineSeconds = (Date.now() - baselineStart) / 1000;
    const baselineCpuMs = (await cpuOf(site)).bench - atFirst.bench;

    const numbers = await openIssues(site, ISSUES);
    site.sendWebhooks();
    const before = await cpuOf(site);
    const start = Date.now();
    await label(site, numbers);
    const last = await until('every pull request', () => written(site, 'pull.opened')[ISSUES - 1], 500);
    const after = await cpuOf(site);
    const batchSeconds = (last.at - start) / 1000;
    return {
      ...{ batchRatio: batchSeconds / batchBaselineSeconds, batchSeconds, batchBaselineSeconds, baselineCpuMs },
      commandsCpuMs: after.commands - before.commands,
      controlCpuMs: after.control - before.control,
      temporalCpuMs: after.temporal - before.temporal,
      standInsCpuMs: after.bench - before.bench,
    };
  });
}
