// What test runners say, as far as it can be read without knowing which one ran.

import { NAMES_A_TEST } from '../same-failure.ts';

/** The summaries of Jest and Vitest, of Node, of pytest and of Mocha. */
const PASSED = [
  /^Tests:? .*?(\d+) passed/,
  /^[#ℹ] pass (\d+)$/,
  /^(?:=+ )?(?:\d+ \w+, )*(\d+) passed\b.* in \d/,
  /^(\d+) passing \(/,
];

/** A run without the change's own tests can end so, although no test has failed. */
const LACKS_TESTS =
  /coverage.*(?:threshold|not reached|fail-under)|threshold.*not met|no tests? (?:files )?(?:found|ran)|^Could not find '|file or directory not found/i;

/** As pnpm and Turborepo put it before each line of a package's script. */
const TASK_PREFIX = /^[\w@./-]+[ :](?:test|check|verify)[\w:-]*: /;
/** Jest's headings, and a log's lines. pytest names a file after ERROR. */
const ONLY_LOGGED = /^● (?:Console|\w+ Warning)|^ERROR\b(?!.*(?:\.py\b|\(\w+\.))/;

const MAX_LINE = 500;
const MAX_FAILURES = 200;

export interface RunnerReport {
  /** How many tests passed, if a runner said so. */
  passed?: number;
  /** The lines that name a test that failed. */
  failures: string[];
  lacksTests: boolean;
}

export function emptyReport(): RunnerReport {
  return { failures: [], lacksTests: false };
}

/** Adds what some whole lines of output say. */
export function readOutput(report: RunnerReport, output: string): void {
  for (const line of output.split('\n').map((each) => each.slice(0, MAX_LINE).replace(TASK_PREFIX, '').trim())) {
    const count = PASSED.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
    if (count) report.passed = (report.passed ?? 0) + Number(count);
    if (LACKS_TESTS.test(line)) report.lacksTests = true;
    else if (NAMES_A_TEST.test(line) && !ONLY_LOGGED.test(line) && report.failures.length < MAX_FAILURES)
      report.failures.push(line);
  }
}

/** The shell's own codes, for a command that could not run at all, say nothing of a fault. Nor does a limit. */
export function isRealExit(outcome: string): boolean {
  return /^failed with exit code (?!12[67]$)/.test(outcome);
}
