// The program behind scripts/drill-seeds.
import { fileURLToPath } from 'node:url';
import { partition, sumBy } from 'es-toolkit';
import { execa } from 'execa';
import type { DrillReport } from './drill.ts';
import { FAULT_KINDS } from './faults/plan.ts';

const LAUNCHER = fileURLToPath(new URL('../../bin/agent-control', import.meta.url));

const [flags, given] = partition(process.argv.slice(2), (word) => word === '--no-graphs');
const [first = 1, last = given.length > 0 ? first : 20, issues = 20] = given.map(Number);
if (given.length > 3 || given.some((word) => !/^\d+$/.test(word)) || last < first) {
  console.error('Usage: scripts/drill-seeds [--no-graphs] [FIRST [LAST [ISSUES]]], by default 1 20 20');
  process.exit(2);
}

function figures(reports: DrillReport[]): string {
  const total = (figure: (report: DrillReport) => number): number => sumBy(reports, figure);
  const violations = total((report) => report.violations.length);
  const work = `${total((report) => report.issues)} Issues, ${total((report) => report.faults)} faults`;
  return `${work}, ${violations} violations, ${total((report) => report.seconds)} s`;
}

const reports: DrillReport[] = [];
let failed = 0;
for (let seed = first; seed <= last; seed++) {
  const args = ['drill', `--seed=${seed}`, `--issues=${issues}`, '--json', ...flags];
  const run = await execa(LAUNCHER, args, { reject: false });
  if (run.failed) failed += 1;
  if (!run.stdout) {
    console.log(`seed ${seed}: did not finish: ${run.stderr.split('\n').at(-1)}`);
    continue;
  }
  const report = JSON.parse(run.stdout) as DrillReport;
  reports.push(report);
  console.log(`seed ${seed}: ${figures([report])}${report.kept ? `, kept in ${report.kept}` : ''}`);
  for (const { check, detail } of report.violations) console.log(`  ${check}: ${detail}`);
}

const seeds = last - first + 1;
console.log(`total: ${seeds - failed} of ${seeds} seeds passed, ${figures(reports)}`);
for (const kind of FAULT_KINDS) console.log(`  ${kind}: ${sumBy(reports, (report) => report.faultsByKind[kind] ?? 0)}`);
process.exitCode = failed > 0 ? 1 : 0;
