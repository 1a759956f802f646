import type { ChangedFile, SortedChange } from '../../adapters/check-files/sort-changes.ts';
import type { Test, TestChanges } from '../../core/evidence/compare-tests.ts';
import type { FileList } from '../../core/issue/state.ts';
import { fileList } from '../../core/wording/checks.ts';
import type { CheckContext } from '../checks.ts';
import type { CommandResult } from './run.ts';

/** A commit that has passed `verify`, and what it changes since `fork`, where it left the base. */
export interface Subject extends SortedChange {
  fork: string;
  sha: string;
  commands: string[];
  results: CommandResult[];
  tests: TestChanges;
}

/** The commit with these files as the base has them. A manifest keeps the change's dependencies. */
export async function undo({ staging }: CheckContext, sha: string, files: ChangedFile[]): Promise<string> {
  const entries = [];
  for (const { path, old, merged } of files)
    entries.push({ path, mode: old?.mode, id: merged === undefined ? old?.id : await staging.writeBlob(merged) });
  return staging.draftWith(sha, entries);
}

export function listOf({ ports }: CheckContext, names: string[]): FileList | undefined {
  return fileList([...new Set(names)].map((name) => ports.redactor.scrub(name)));
}

export function titleOf({ path, name }: Test): string {
  return name ? `${path}: ${name}` : path;
}
