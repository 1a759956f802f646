import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../../adapters/git/git.ts';
import { readResult } from '../../adapters/store/results.ts';
import { BUNDLE_REF, TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import { POLICY_PATH } from '../../config/policy.ts';
import { currentTitle } from '../../core/issue/description.ts';
import type { Work } from '../../core/issue/record.ts';
import { printable } from '../../core/wording/text.ts';
import type { RepositoryCopy } from './repository-copy.ts';
import type { StoredIssue } from './scenario.ts';

/** Lines of a commit message that `git am` would take for a header, another mail or the start of the diff. */
const MAIL_SYNTAX = /^(?=---|diff -|Index: |>?From[ :]|Subject:|Date:|\[PATCH\])/gim;

export interface Patch {
  /** Whether it is exactly the change that passed the checks, and there were some. */
  verified: boolean;
  /** The command that applies it. */
  command: string;
}

/**
 * The function returned saves the agent's newest work, finished or not, outside the demo's folder, and returns the
 * file. It returns undefined when there is no change, or none since the last patch.
 */
export function patchSaver(
  { folder, original, hasAddedPolicy }: RepositoryCopy,
  { issue, store, records }: StoredIssue,
  onSaved: (patch: Patch) => void,
): () => Promise<string | undefined> {
  let savedTree: string | undefined;

  async function message(work: Work): Promise<string> {
    const { candidate } = work.change;
    const { summary = '' } = (candidate?.result && (await readResult({ store }, issue, candidate.result))) || {};
    return `${currentTitle(work)}\n\n${printable(summary).trim().replace(MAIL_SYNTAX, ' ')}\n`;
  }

  return async () => {
    const { work } = await records.load(issue);
    // Every finished turn leaves a checkpoint too, so this is never older than the candidate.
    const bundle = join(folder, TREE_FILE);
    if (!work.checkpoint?.edited || !(await store.download(`${work.checkpoint.key}/${TREE_FILE}`, bundle))) {
      return undefined;
    }
    await git(folder, ['-c', 'fetch.fsckObjects=true', 'fetch', '--quiet', bundle, `+${BUNDLE_REF}:${BUNDLE_REF}`]);
    const tree = await git(folder, ['rev-parse', `${BUNDLE_REF}^{tree}`]);
    if (tree === savedTree) return undefined;
    savedTree = tree;

    const commit = await git(folder, ['commit-tree', tree, '-p', 'HEAD'], { input: await message(work) });
    const draft = join(folder, 'draft.patch');
    const paths = hasAddedPolicy ? [`:(exclude)${POLICY_PATH}`] : [];
    const format = ['--binary', '--no-signature', `--output=${draft}`];
    await git(folder, ['format-patch', ...format, `HEAD..${commit}`, '--', ...paths]);
    const content = await readFile(draft);
    if (content.length === 0) return undefined;

    const file = join(tmpdir(), `control-${randomBytes(4).toString('hex')}.patch`);
    await writeFile(file, content, { flag: 'wx', mode: 0o600 });
    const words = ['git', '-C', original, 'am', ...(content.includes('\r') ? ['--keep-cr'] : []), file];
    const { verdict } = work.change;
    const verified = !work.session && !!verdict?.passed && verdict.checks.length > 0;
    onSaved({ verified, command: words.map(shellWord).join(' ') });
    return file;
  };
}

function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
