import { basename } from 'node:path/posix';
import { INSTRUCTION_FILES } from '../../core/agent-kinds.ts';
import type { Instructions } from '../../core/providers/inventory.ts';
import { git, gitBytes } from './git.ts';
import { listTree } from './tree.ts';

/** A commit's instructions for agents, at any depth. A link has the text that it leads to in that same commit. */
export async function readInstructions(folder: string, commit: string): Promise<Instructions[]> {
  const found: Instructions[] = [];
  for (const { path } of await listTree(folder, commit)) {
    if (!INSTRUCTION_FILES.includes(basename(path))) continue;
    const target = await git(folder, ['cat-file', '--batch-check', '--follow-symlinks'], {
      input: `${commit}:${path}`,
    });
    const blob = /^([0-9a-f]+) blob \d+$/.exec(target)?.[1];
    if (blob) found.push({ path, text: (await gitBytes(folder, ['cat-file', 'blob', blob])).toString() });
  }
  return found;
}
