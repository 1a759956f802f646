import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { plainSandbox } from '../../simulator/plain-sandbox.ts';
import { label, openIssues, until, written } from '../actions.ts';
import { runBaseline } from '../baseline.ts';
import { cpuMs, type Figures } from '../figures.ts';
import { type Testbed, withTestbed } from '../testbed.ts';

const ISSUES = 50;
const SLOTS = 10;

type Cpu = Record<'bench' | 'control' | 'commands' | 'temporal', number>;

/** So far, for each Issue. This process holds the stand-ins, and runs the baseline. */
async function cpuOf({ dir, control }: Testbed): Promise<Cpu> {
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
  return withTestbed({ config }, async (bed) => {
    // First, while Control has nothing to do.
    const sandbox = plainSandbox();
    const atFirst = await cpuOf(bed);
    const baselineStart = Date.now();
    let left = ISSUES;
    await Promise.all(
      range(SLOTS).map(async () => {
        while (left-- > 0) await runBaseline(bed, sandbox);
      }),
    );
    const batchBaselineSeconds = (Date.now() - baselineStart) / 1000;
    const baselineCpuMs = (await cpuOf(bed)).bench - atFirst.bench;

    const numbers = await openIssues(bed, ISSUES);
    bed.sendWebhooks();
    const before = await cpuOf(bed);
    const start = Date.now();
    await label(bed, numbers);
    const last = await until('every pull request', () => written(bed, 'pull.opened')[ISSUES - 1], 500);
    const after = await cpuOf(bed);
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
