import { parseWorkflow } from '../../config/actions-workflow.ts';
import type { Workflows } from '../../core/ci-secrets/exposure.ts';
import type { Staging } from './staging.ts';

const MAX_WORKFLOW_BYTES = 512 * 1024;

/** The workflows of GitHub Actions in each of some commits or trees. A file that they share is read once. */
export async function readWorkflows<Name extends string>(
  staging: Staging,
  trees: Record<Name, string>,
): Promise<Record<Name, Workflows>> {
  const byBlob: Workflows = new Map();
  const all: [string, Workflows][] = [];
  for (const [name, tree] of Object.entries<string>(trees)) {
    const listing = await staging.git(['ls-tree', '-l', '-z', tree, '.github/workflows/']);
    const workflows: Workflows = new Map();
    for (const [, mode = '', blob = '', size, path = ''] of listing.matchAll(/(\d+) blob (\w+) +(\d+)\t([^\0]*)\0/g)) {
      if (!/\.ya?ml$/i.test(path)) continue;
      const isReadable = mode.startsWith('100') && Number(size) <= MAX_WORKFLOW_BYTES;
      if (isReadable && !byBlob.has(blob))
        byBlob.set(blob, parseWorkflow(await staging.git(['cat-file', 'blob', blob])));
      workflows.set(path, isReadable ? byBlob.get(blob) : undefined);
    }
    all.push([name, workflows]);
  }
  return Object.fromEntries(all) as Record<Name, Workflows>;
}
