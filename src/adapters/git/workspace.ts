import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { AgentResult } from '../../config/agent-result.ts';
import { unlessMissing } from '../store/disk.ts';
import { removeTree } from '../store/host-folder.ts';
import { CHECK_OUT, Checkout, type CheckoutPlace } from './checkout.ts';
import {
  MARK_CLEAN,
  RESTORE_CONVERSATION,
  RESTORE_EDITS,
  SAVE,
  SAVE_CONVERSATION,
  SKIPPED_FILE,
  START_TRACKING,
} from './tracker-scripts.ts';

/** Kept beside the workspace, out of the agent's reach. Without it, the workspace counts as unfinished. */
export interface WorkspaceState {
  /** The attempt that used it last. */
  fence: number;
  base: string;
  /** The base's tree: what counts as no change. */
  cleanTree: string;
  conversations: Record<string, string>;
  /** A turn that ended but whose work has not reached the store yet. */
  finished?: FinishedTurn;
}

export interface FinishedTurn {
  session: number;
  result: AgentResult;
  /** The messages that reached the conversation. */
  seen: string[];
}

export async function readWorkspaceState(folder: string): Promise<WorkspaceState | undefined> {
  const text = await unlessMissing(readFile(join(folder, 'state.json'), 'utf8'));
  return text === undefined ? undefined : (JSON.parse(text) as WorkspaceState);
}

/** The state goes first, so that a crash cannot leave half a workspace that counts as whole. */
export async function removeWorkspace(folder: string): Promise<void> {
  await removeTree(join(folder, 'state.json'));
  await removeTree(folder);
}

/** The checkout that the sessions of a coordinator, or of one node, share. */
export class Workspace {
  readonly checkout: Checkout;
  readonly folder: string;
  readonly exchange: string;

  constructor(place: CheckoutPlace) {
    this.checkout = new Checkout(place);
    this.folder = place.folder;
    this.exchange = place.exchange;
  }

  writeState(state: WorkspaceState): Promise<void> {
    return writeFileAtomic(join(this.folder, 'state.json'), JSON.stringify(state));
  }

  /** Returns the base's tree. */
  checkOut(base: string, branch: string, signal: AbortSignal): Promise<string> {
    return this.#tracking(CHECK_OUT + START_TRACKING, { COMMIT: base, BRANCH: branch }, signal);
  }

  /** Call it after setup: what setup did is never committed. */
  async markClean(signal: AbortSignal): Promise<void> {
    await this.#tracking(MARK_CLEAN, {}, signal);
  }

  /** Leaves the conversation and the working tree in the exchange folder, and returns the tree. */
  save(base: string, conversationPaths: string[]): Promise<string> {
    return this.#tracking(SAVE, { BASE: base, CONVERSATIONS: conversationPaths.join(' ') });
  }

  /** Leaves only the conversation there, for a session whose tree is not kept. */
  async saveConversation(conversationPaths: string[]): Promise<void> {
    await this.checkout.script(SAVE_CONVERSATION, { CONVERSATIONS: conversationPaths.join(' ') }, {});
  }

  /** What git said of the files that the last save had to leave out. */
  async skipped(): Promise<string> {
    return (await readFile(join(this.exchange, SKIPPED_FILE), 'utf8')).trim();
  }

  async restoreEdits(base: string, signal: AbortSignal): Promise<void> {
    await this.#tracking(RESTORE_EDITS, { BASE: base }, signal);
  }

  async restoreConversation(signal: AbortSignal): Promise<void> {
    await this.checkout.script(RESTORE_CONVERSATION, {}, { signal });
  }

  async #tracking(script: string, values: Record<string, string>, signal?: AbortSignal): Promise<string> {
    const host = join(this.folder, 'tracker');
    await mkdir(host, { recursive: true });
    const mounts = { TRACKER: { host, inside: '/control/tracker', writable: true } };
    return this.checkout.script(script, values, { signal, mounts });
  }
}
