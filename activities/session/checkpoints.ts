import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { sumBy } from 'es-toolkit';
import { agentOf } from '../../adapters/agents/agents.ts';
import { LfsObjects } from '../../adapters/store/lfs-objects.ts';
import { CheckoutError } from '../../adapters/workspaces/checkout.ts';
import { CHECKOUT_FILE, CONVERSATION_FILE, TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { SavedWork, WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import { AGENT_KINDS } from '../../core/agent-kinds.ts';
import { participantIn } from '../../core/issue/participants.ts';
import { checkpointId } from '../../core/issue/retention.ts';
import { spendOf } from '../../core/issue/spend.ts';
import { keys } from '../../core/store-keys.ts';
import { type Attempt, accessOf } from './attempt.ts';
import { saveWorkspaceDiff } from './workspace-diff.ts';

const MAX_FILE_BYTES = 200 * 1024 * 1024;
export const CONVERSATION_PATHS = AGENT_KINDS.flatMap((kind) => agentOf(kind).conversationPaths);
export const FINISHED_FILE = 'finished.json';

/** Saves what another host needs to continue. Returns the work, unless the role has none. */
export async function saveCheckpoint(attempt: Attempt, state: WorkspaceState): Promise<SavedWork | undefined> {
  const { ports, workspace, watch, id } = attempt;
  const { store } = ports;
  const conversations = { ...state.conversations };
  const { finished, notes } = state;
  const mayHaveEdits = attempt.runner.mayHaveEdits?.(attempt) ?? accessOf(attempt) === 'write';
  const saved = mayHaveEdits ? await workspace.save(state.base, CONVERSATION_PATHS) : undefined;
  const folder = saved?.folder ?? (await workspace.saveConversations(CONVERSATION_PATHS));

  const key = keys.checkpoint(watch.record, checkpointId(id.number, randomUUID()));
  const files = await filesThatFit(folder, saved);
  if (saved) await new LfsObjects(store, watch.record).add(saved.lfs);
  await Promise.all(files.map((file) => store.upload(`${key}/${file}`, join(folder, file))));
  if (finished) await store.write(`${key}/${FINISHED_FILE}`, JSON.stringify(finished));
  const edited = hasEdits(state, saved);
  const made = { key, attempt: id.number, base: state.base, edited, conversations, notes, finished: finished?.session };
  const event = { type: 'checkpoint-saved', attempt: id, checkpoint: made } as const;
  const { before, stale } = await ports.records.apply(watch.record, event);
  const replaced = participantIn(before, id.role)?.conversation.checkpoint?.key;
  // After a lost reply from the store, the record has this very checkpoint already.
  const unused = replaced === key ? undefined : stale ? key : replaced;
  // If this fails, cleanup removes it later. The checkpoint is valid either way.
  if (unused) await store.remove(unused).catch(() => {});
  // A workspace that never had an edit has no diff to show, or to take back.
  const hasDiff = edited || participantIn(before, id.role)?.conversation.checkpoint?.edited;
  if (saved && hasDiff && !stale) await saveWorkspaceDiff(attempt, state.base, saved).catch(attempt.warn);
  return saved;
}

export function hasEdits({ cleanTree }: WorkspaceState, saved: SavedWork | undefined): boolean {
  return saved !== undefined && (saved.tree !== cleanTree || saved.hasStash || saved.inSubmodules.length > 0);
}

/** Without the checkout's own state, another host goes on from the tree alone. */
async function filesThatFit(folder: string, saved: SavedWork | undefined): Promise<string[]> {
  async function fits(...files: string[]): Promise<boolean> {
    const found = await Promise.all(files.map((file) => stat(resolve(folder, file))));
    return sumBy(found, ({ size }) => size) <= MAX_FILE_BYTES;
  }
  const tooLarge = (what: string): Error =>
    new CheckoutError(`${what} larger than ${MAX_FILE_BYTES / 1024 / 1024} MiB.`);
  if (!(await fits(CONVERSATION_FILE))) throw tooLarge('The conversation is');
  if (!saved) return [CONVERSATION_FILE];
  if (!(await fits(TREE_FILE))) throw tooLarge('The changed files are');
  if (!(await fits(...saved.lfs.values()))) throw tooLarge('The changed files in Git LFS are');
  return [CONVERSATION_FILE, TREE_FILE, ...((await fits(CHECKOUT_FILE)) ? [CHECKOUT_FILE] : [])];
}

/** Whether the session has anything to lose. An attempt that was killed may have left edits that no checkpoint holds. */
export function isWorthSaving({ watch, session, id }: Attempt, tokens: number): boolean {
  const attempts = Object.keys(spendOf(watch.record, session.number)?.attempts ?? {});
  return tokens > 0 || attempts.some((other) => Number(other) !== id.number);
}
