import { Command } from 'commander';
import { plural, printable } from '../../../core/wording/text.ts';
import type { DrillReport } from '../../../simulator/drill/drill.ts';
import { wholeNumber } from '../flags.ts';
import { interruptedOrClosed } from '../interruption.ts';

const MAX_ISSUES = 500;

const EXAMPLE = `
Example:
  $ agent-control drill --seed 7 --issues 20

It runs the real Temporal, Codex, Pi and, if it is installed, Claude Code against a local GitHub and a scripted model, and needs no account, key or
configuration. It exits 1 if a promise was broken, and then keeps its logs.`;

interface Options {
  seed: string;
  issues: string;
  graphs: boolean;
  json?: boolean;
}

export function drillCommand(): Command {
  return new Command('drill')
    .description("run Issues while processes are killed and requests fail, then check Control's promises")
    .option('--seed <N>', 'chooses what happens to each Issue, and the faults', '1')
    .option('--issues <N>', 'how many Issues; from 20 on, every kind of fault fires', '20')
    .option('--no-graphs', 'give every Issue to one agent; otherwise one in ten is a work graph')
    .option('--json', 'print {issues, faults, violations} as JSON')
    .addHelpText('after', EXAMPLE)
    .action(run);
}

async function run(options: Options): Promise<void> {
  const seed = wholeNumber('--seed', options.seed, 0, Number.MAX_SAFE_INTEGER);
  const issues = wholeNumber('--issues', options.issues, 1, MAX_ISSUES);
  const signal = interruptedOrClosed();
  const { runDrill } = await import('../../../simulator/drill/drill.ts');
  const onProgress = (line: string): void => console.error(`${process.uptime().toFixed(1).padStart(6)} s  ${line}`);
  const report = await runDrill({ seed, issues, graphs: options.graphs, signal, onProgress });
  console.log(options.json ? JSON.stringify(report) : describe(report));
  if (report.kept) console.error(`The logs and the evidence are kept in ${report.kept}`);
  if (report.violations.length > 0) process.exitCode = 1;
}

function describe({ seed, issues, faults, seconds, violations }: DrillReport): string {
  const counts = [plural(issues, 'Issue'), plural(faults, 'fault'), plural(violations.length, 'violation')];
  return [
    ...violations.map(({ promise, check, detail }) => printable(`${promise} (${check}): ${detail}`)),
    `Seed ${seed}: ${counts.join(', ')}, in ${seconds} s.`,
  ].join('\n');
}
