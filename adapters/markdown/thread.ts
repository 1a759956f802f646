// Runs in a thread of its own: some Markdown takes a parser minutes, or its whole stack.

import { runInNewContext } from 'node:vm';
import { toElements } from './elements.ts';
import { findLinks } from './find-links.ts';
import { makeHarmless } from './make-harmless.ts';
import { removeHidden } from './remove-hidden.ts';

const JOBS = { removeHidden, makeHarmless, findLinks, toElements };

export type Jobs = typeof JOBS;

export interface Task {
  job: keyof Jobs;
  markdown: string;
  timeout: number;
}

/** The clock starts here, so that neither the thread's start nor the wait for another text counts against this one. */
export default function run({ job, markdown, timeout }: Task): unknown {
  try {
    return runInNewContext('run()', { run: () => JOBS[job](markdown) }, { timeout });
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (isLate || error instanceof RangeError) return undefined;
    throw error;
  }
}
