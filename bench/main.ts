import { availableParallelism, cpus, totalmem } from 'node:os';
import { Argument, program } from 'commander';
import { mapValues, round } from 'es-toolkit';
import type { Figures } from './figures.ts';
import { batch } from './measures/batch.ts';
import { gateway } from './measures/gateway.ts';
import { growth } from './measures/growth.ts';
import { list } from './measures/list.ts';
import { real, small } from './measures/real.ts';
import { idle, requests, slowRequests } from './measures/requests.ts';
import { resume } from './measures/resume.ts';
import { status } from './measures/status.ts';
import { temporalActions } from './measures/temporal-actions.ts';
import { largeWake, wake } from './measures/wake.ts';
import { webhooks } from './measures/webhooks.ts';

const MEASURES = {
  wake,
  batch,
  real,
  small,
  requests,
  slow: slowRequests,
  idle,
  actions: temporalActions,
  resume,
  webhooks,
  growth,
  large: largeWake,
  gateway,
  status,
  list,
};
type Name = keyof typeof MEASURES;
const NAMES = Object.keys(MEASURES) as Name[];

async function run(chosen: Name[], { json }: { json?: true }): Promise<void> {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  console.error(`${availableParallelism()} cores (${cpus()[0]?.model}), ${memory}, Node ${process.versions.node}`);
  const figures: Figures = {};
  for (const name of chosen.length > 0 ? chosen : NAMES) {
    console.error(`Measuring ${name}…`);
    const found = mapValues(await MEASURES[name](), (value) => round(value, 2));
    if (!json) for (const [key, value] of Object.entries(found)) console.log(`  ${key.padEnd(30)}${value}`);
    Object.assign(figures, found);
  }
  if (json) console.log(JSON.stringify(figures, null, 2));
}

await program
  .name('npm run bench --')
  .description("Measures what Control adds to an agent's own time.")
  .addArgument(new Argument('[measure...]', 'all of them by default').choices(NAMES))
  .option('--json', 'print the figures as one JSON object')
  .action(run)
  .parseAsync();
