import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { countBy, retry } from 'es-toolkit';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { SetupError } from '../../core/errors.ts';
import { plainSandbox } from '../plain-sandbox.ts';
import { findViolations, type Violation } from './checks/index.ts';
import { type DrillOptions, runStories } from './run-stories.ts';

export interface DrillReport {
  seed: number;
  issues: number;
  faults: number;
  faultsByKind: Record<string, number>;
  seconds: number;
  violations: Violation[];
  /** Only after a violation: the folder with the logs, the store, Temporal's database and evidence.json. */
  kept?: string;
}

/** Runs one drill and checks the promises. It leaves no process behind, and no file unless a promise was broken. */
export async function runDrill(options: DrillOptions): Promise<DrillReport> {
  const startedAt = Date.now();
  const problem = await plainSandbox().problem();
  if (problem) throw new SetupError(`The drill needs bubblewrap. ${problem}`);

  const dir = await mkdtemp(join(tmpdir(), 'control-drill-'));
  let kept: string | undefined;
  try {
    const evidence = await runStories(dir, options);
    // Ctrl-C also reaches Control's processes, and what they did then proves nothing.
    options.signal.throwIfAborted();
    const violations = findViolations(evidence);
    if (violations.length > 0) {
      kept = dir;
      await writeFile(join(dir, 'evidence.json'), JSON.stringify(evidence, null, 1));
    }
    return {
      seed: options.seed,
      issues: options.issues,
      faults: evidence.faults.length,
      faultsByKind: countBy(evidence.faults, ({ kind }) => kind),
      seconds: Math.round((Date.now() - startedAt) / 1000),
      violations,
      kept,
    };
  } catch (error) {
    throw options.signal.aborted ? options.signal.reason : error;
  } finally {
    // A git that a worker started may outlive it by a moment.
    if (!kept) await retry(() => removeTree(dir), { retries: 5, delay: 200 });
  }
}
