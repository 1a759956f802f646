import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { agentOf } from '../../adapters/agents/agents.ts';
import { CheckoutError } from '../../adapters/git/checkout.ts';
import { CONVERSATION_FILE, TREE_FILE } from '../../adapters/git/tracker-scripts.ts';
import type { WorkspaceState } from '../../adapters/git/workspace.ts';
import { AGENT_KINDS } from '../../core/model.ts';
import { checkpointId } from '../../core/record/retention.ts';
import { spendOf } from '../../core/record/spend.ts';
import { keys } from '../../core/store-keys.ts';
import { type Attempt, accessOf, writeFenced } from './attempt.ts';

const MAX_FILE_BYTES = 200 * 1024 * 1024;
export const FINISHED_FILE = 'finished.json';

/** Saves what another host needs to continue. Returns the tree, whose bundle stays in the exchange folder. */
export async function saveCheckpoint(attempt: Attempt, state: WorkspaceState): Promise<string> {
  const { services, workspace, watch, fence } = attempt;
  const { store } = services;
  const conversations = { ...state.conversations };
  const { finished } = state;
  const paths = AGENT_KINDS.flatMap((kind) => agentOf(kind).conversationPaths);
  const keepsTree = accessOf(attempt) === 'write';
  const files = keepsTree ? [TREE_FILE, CONVERSATION_FILE] : [CONVERSATION_FILE];
  let tree = state.cleanTree;
  if (keepsTree) tree = await workspace.save(state.base, paths);
  else await workspace.saveConversation(paths);
  for (const file of files) {
    if ((await stat(join(workspace.exchange, file))).size <= MAX_FILE_BYTES) continue;
    const what = file === TREE_FILE ? 'The changed files are' : 'The conversation is';
    throw new CheckoutError(`${what} larger than ${MAX_FILE_BYTES / 1024 / 1024} MiB.`);
  }

  const key = keys.checkpoint(watch.record, checkpointId(fence, randomUUID()));
  await Promise.all(files.map((file) => store.upload(`${key}/${file}`, join(workspace.exchange, file))));
  if (finished) await store.write(`${key}/${FINISHED_FILE}`, JSON.stringify(finished));
  let replaced: string | undefined;
  const accepted = await writeFenced(attempt, (lane) => {
    if (lane.checkpoint?.key !== key) replaced = lane.checkpoint?.key;
    lane.checkpoint = {
      key,
      fence,
      base: state.base,
      edited: tree !== state.cleanTree,
      conversations,
      finished: finished?.session,
    };
  });
  const unused = accepted ? replaced : key;
  // Housekeeping removes it otherwise, and the checkpoint stands either way.
  if (unused) await store.remove(unused).catch(() => {});
  return tree;
}

/** Whether the session has anything to lose. An attempt that was killed may have left edits that no checkpoint holds. */
export function isWorthSaving({ watch, session, fence }: Attempt, tokens: number): boolean {
  const attempts = Object.keys(spendOf(watch.record, session.number)?.attempts ?? {});
  return tokens > 0 || attempts.some((other) => Number(other) !== fence);
}
