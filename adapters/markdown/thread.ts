// Runs in a thread of its own: some Markdown takes a parser minutes, or its whole stack.
import { runInNewContext } from 'node:vm';
import { removeHidden } from './remove-hidden.ts';

export interface Task {
  markdown: string;
  timeout: number;
}

/** The clock starts here, so that neither the thread's start nor the wait for another text counts against this one. */
export default function run({ markdown, timeout }: Task): string | undefined {
  try {
    return runInNewContext('run()', { run: () => removeHidden(markdown) }, { timeout });
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (isLate || error instanceof RangeError) return undefined;
    throw error;
  }
}
