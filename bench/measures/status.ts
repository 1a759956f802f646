import { join } from 'node:path';
import { median } from 'es-toolkit';
import { execa } from 'execa';
import { label, openIssues, pauseQueue, reaches } from '../actions.ts';
import type { Figures } from '../figures.ts';
import { withSite } from '../site.ts';

const LAUNCHER = join(import.meta.dirname, '../../bin/agent-control');
const RUNS = 20;

/** The whole command, from its launcher to its exit. */
export function status(): Promise<Figures> {
  return withSite({}, async (site) => {
    await pauseQueue(site);
    site.sendWebhooks();
    const numbers = await openIssues(site, 5);
    await label(site, numbers);
    await site.github.webhooksSettled();
    for (const number of numbers) await reaches(site, 'queued', number);
    const times: number[] = [];
    while (times.length < RUNS) times.push((await execa(LAUNCHER, ['status'], { cwd: site.dir })).durationMs);
    return { statusMs: median(times) };
  });
}
