import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { compact, filterAsync } from 'es-toolkit';
import { unlessNothingFound } from '../../adapters/git/git.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { saveDiff } from '../../adapters/store/diffs.ts';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { SavedWork } from '../../adapters/workspaces/workspace.ts';
import type { AttemptId } from '../../core/issue/events.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { roleId } from '../../core/issue/role.ts';
import { keys } from '../../core/store-keys.ts';
import { importBundle } from '../candidate.ts';
import { diffBetween } from '../diff.ts';
import type { Base } from '../origin.ts';
import type { Ports } from '../ports.ts';

/** Keeps the diff of an attempt's workspace in the store, from each checkpoint that has another tree. */
export class WorkspaceDiff {
  /** What the workspace is built from. */
  base: Base | undefined;
  #tree: string | undefined;

  async save(
    {
      ports,
      record,
      id,
      scratch,
    }: { ports: Ports<'store' | 'redactor'>; record: IssueRecord; id: AttemptId; scratch: string },
    start: string,
    { tree, folder, forkPoint }: SavedWork,
    /** The store's key of the earlier nodes' work, which a node starts from. */
    given: string | undefined,
  ): Promise<void> {
    if (!this.base || tree === this.#tree) return;
    const {
      head,
      upstream: { mirror },
    } = this.base;
    const temporary = await mkdtemp(join(scratch, 'diff-'));
    try {
      const staging = await Staging.create(temporary, mirror);
      const commit = await staging.import(join(folder, TREE_FILE));
      // What it has taken in from the base branch is not its change.
      const taken = compact([record.work.edits.merging, forkPoint]).filter((sha) => sha !== start);
      const held = await filterAsync(taken, (sha) => mirror.holds(sha));
      const earlier =
        given &&
        !this.base.isPartial &&
        (await importBundle(ports.store, staging, { issue: record, key: given }, join(temporary, 'given.bundle')));
      const from =
        earlier || start === head
          ? earlier || head
          : await unlessNothingFound(staging.git(['merge-base', head, start, ...held]));
      const diff = await diffBetween(ports, staging, from ?? start, commit);
      const about = { at: new Date().toISOString(), round: id.round, attempt: id.number, from: from ?? start };
      await saveDiff(ports.store, keys.workspaceDiff(record, roleId(id.role)), { ...about, ...diff });
      this.#tree = tree;
    } finally {
      await removeTree(temporary);
    }
  }
}
