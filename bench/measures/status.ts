import { join } from 'node:path';
import { median } from 'es-toolkit';
import { execa } from 'execa';
import { label, openIssues, pauseQueue, reaches } from '../actions.ts';
import type { Figures } from '../figures.ts';
import { withTestbed } from '../testbed.ts';

const LAUNCHER = join(import.meta.dirname, '../../bin/agent-control');
const RUNS = 20;

/** The whole command, from its launcher to its exit. */
export function status(): Promise<Figures> {
  return withTestbed({}, async (bed) => {
    await pauseQueue(bed);
    bed.sendWebhooks();
    const numbers = await openIssues(bed, 5);
    await label(bed, numbers);
    await bed.github.webhooksSettled();
    for (const number of numbers) await reaches(bed, 'queued', number);
    const times: number[] = [];
    while (times.length < RUNS) times.push((await execa(LAUNCHER, ['status'], { cwd: bed.dir })).durationMs);
    return { statusMs: median(times) };
  });
}
