import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../../adapters/git/git.ts';
import { Records } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import { BUNDLE_REF, TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { AgentResult } from '../../config/agent-result.ts';
import { POLICY_PATH } from '../../config/policy.ts';
import type { IssueRef } from '../../core/names.ts';
import type { Work } from '../../core/record/work.ts';
import { keys } from '../../core/store-keys.ts';
import { printable } from '../../core/wording/text.ts';
import type { RepositoryCopy } from './repository-copy.ts';

/** Lines of a commit message that `git am` would take for a header, another mail or the start of the diff. */
const MAIL_SYNTAX = /^(?=---|diff -|Index: |>?From[ :]|Subject:|Date:|\[PATCH\])/gim;

export interface Patch {
  file: string;
  /** Whether it is exactly the change that passed the checks, and there were some. */
  verified: boolean;
  /** The command that applies it. */
  command: string;
}

/** Saves the agent's newest work, finished or not, outside the demo's folder. */
export class PatchSaver {
  readonly #copy: RepositoryCopy;
  readonly #store: Store;
  readonly #issue: IssueRef;
  #savedTree: string | undefined;

  constructor(copy: RepositoryCopy, store: Store, issue: IssueRef) {
    this.#copy = copy;
    this.#store = store;
    this.#issue = issue;
  }

  /** Undefined when there is no change, or none since the last patch. */
  async save(): Promise<Patch | undefined> {
    const { folder, original, hasAddedPolicy } = this.#copy;
    const { work } = await new Records(this.#store).load(this.#issue);
    // Every finished turn leaves a checkpoint too, so this is never older than the candidate.
    const bundle = join(folder, TREE_FILE);
    if (!work?.checkpoint?.edited || !(await this.#store.download(`${work.checkpoint.key}/${TREE_FILE}`, bundle))) {
      return undefined;
    }
    await git(folder, ['-c', 'fetch.fsckObjects=true', 'fetch', '--quiet', bundle, `+${BUNDLE_REF}:${BUNDLE_REF}`]);
    const tree = await git(folder, ['rev-parse', `${BUNDLE_REF}^{tree}`]);
    if (tree === this.#savedTree) return undefined;
    this.#savedTree = tree;

    const commit = await git(folder, ['commit-tree', tree, '-p', 'HEAD'], { input: await this.#message(work) });
    const draft = join(folder, 'draft.patch');
    const paths = hasAddedPolicy ? [`:(exclude)${POLICY_PATH}`] : [];
    await git(folder, [
      'format-patch',
      '--binary',
      '--no-signature',
      `--output=${draft}`,
      `HEAD..${commit}`,
      '--',
      ...paths,
    ]);
    const content = await readFile(draft);
    if (content.length === 0) return undefined;

    const file = join(tmpdir(), `control-${randomBytes(4).toString('hex')}.patch`);
    await writeFile(file, content, { flag: 'wx', mode: 0o600 });
    const words = ['git', '-C', original, 'am', ...(content.includes('\r') ? ['--keep-cr'] : []), file];
    const { verdict, session } = work;
    const verified = !session && !!verdict?.passed && verdict.checks.length > 0;
    return { file, verified, command: words.map(shellWord).join(' ') };
  }

  async #message({ title, candidate }: Work): Promise<string> {
    const stored = candidate?.result && (await this.#store.read(keys.result(this.#issue, candidate.result)));
    const summary = stored ? (JSON.parse(stored) as AgentResult).summary : '';
    return `${title}\n\n${printable(summary).trim().replace(MAIL_SYNTAX, ' ')}\n`;
  }
}

function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
