import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { omit } from 'es-toolkit';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { notesSchema } from '../store/conversation-schema.ts';
import { unlessMissing } from '../store/disk.ts';
import { parseJson } from '../store/documents.ts';
import { removeTree } from '../store/host-folder.ts';
import { resultSchema } from '../store/result-schema.ts';
import { Checkout, CheckoutError, type CheckoutPlace } from './checkout.ts';
import { type Contents, prepareExchange, type Upstream } from './contents.ts';
import { LFS_PREFIX } from './inside/names.mjs';
import type { Saved } from './requests.ts';

export const finishedTurn = z.object({
  session: z.int(),
  result: resultSchema,
  /** The messages that reached the conversation. */
  seen: z.array(z.string()),
});
export type FinishedTurn = z.output<typeof finishedTurn>;

/** Kept beside the workspace, out of the agent's reach. Without it, the workspace counts as unfinished. */
export const workspaceState = z.object({
  /** The number of the attempt that used it last, which the code calls `attempt`. */
  fence: z.int(),
  base: z.string(),
  /** The base's tree: what counts as no change. */
  cleanTree: z.string(),
  conversations: z.record(z.string(), z.string()),
  notes: notesSchema.optional(),
  /** The tracked files that set-up changed, until a turn has been told. */
  altered: z.array(z.string()).optional(),
  /** Ignored files and folders that the agent made on another host, and that were too large to bring here. */
  notRestored: z.array(z.string()).optional(),
  /** A turn that ended but whose work has not reached the store yet. */
  finished: finishedTurn.optional(),
});
export type WorkspaceState = Omit<z.output<typeof workspaceState>, 'fence'> & { attempt: number };

/** With a damaged one, the workspace is built again from its last checkpoint. */
export async function readWorkspaceState(
  folder: string,
  warn?: (message: string) => void,
): Promise<WorkspaceState | undefined> {
  const file = join(folder, 'state.json');
  const text = await unlessMissing(readFile(file, 'utf8'));
  const state = parseJson(text, workspaceState);
  if (text !== undefined && !state) warn?.(`${file} is damaged. The last checkpoint takes the workspace's place.`);
  return state && { ...omit(state, ['fence']), attempt: state.fence };
}

/** The state goes first, so that a crash cannot leave half a workspace that counts as whole. */
export async function removeWorkspace(folder: string): Promise<void> {
  await removeTree(join(folder, 'state.json'));
  await removeTree(folder);
}

/** The agent's work, whose files are in `folder`. */
export interface SavedWork extends Saved {
  folder: string;
  /** The files of the LFS objects that it points to, by their id. */
  lfs: Map<string, string>;
}

/** The checkout that the sessions of a coordinator, or of one node, share. */
export class Workspace {
  readonly checkout: Checkout;
  readonly folder: string;
  #lastSave: string | undefined;

  constructor(place: CheckoutPlace) {
    this.checkout = new Checkout(place);
    this.folder = place.folder;
  }

  writeState({ attempt, ...state }: WorkspaceState): Promise<void> {
    return writeFileAtomic(join(this.folder, 'state.json'), JSON.stringify({ ...state, fence: attempt }));
  }

  /** Fetches the branches and tags that are new since the last session. False when the baseline is damaged. */
  async catchUp({ remote, baseBranch }: Upstream, base: string, signal: AbortSignal): Promise<boolean> {
    const request = { job: 'catch-up', origin: { url: remote.url, baseBranch }, base } as const;
    return !(await this.checkout.perform(request, { signal })).isDamaged;
  }

  /** Saves the conversations, the work as a commit on `base`, and the checkout's own state. */
  async save(base: string, conversations: string[]): Promise<SavedWork> {
    const folder = await this.#folderToSaveIn();
    const { saved } = await this.checkout.perform({ job: 'save', base, conversations }, { exchange: folder });
    if (!saved) throw new CheckoutError('The work was not saved.');
    const objects = (await readdir(folder)).filter((name) => name.startsWith(LFS_PREFIX));
    return {
      ...saved,
      folder,
      lfs: new Map(objects.map((name) => [name.slice(LFS_PREFIX.length), join(folder, name)])),
    };
  }

  /** For a session whose tree is not kept. Returns the folder that has the file. */
  async saveConversations(conversations: string[]): Promise<string> {
    const exchange = await this.#folderToSaveIn();
    await this.checkout.perform({ job: 'save', base: undefined, conversations }, { exchange });
    return exchange;
  }

  async restoreConversations(exchange: string, signal: AbortSignal): Promise<void> {
    await this.checkout.perform({ job: 'restore-home' }, { exchange, signal });
  }

  /** Makes a new checkout the one that was saved. Returns the ignored files and folders that were not kept. */
  async restoreCheckout(exchange: string, { remote, baseBranch }: Upstream, signal: AbortSignal): Promise<string[]> {
    const request = { job: 'restore-checkout', origin: { url: remote.url, baseBranch } } as const;
    return (await this.checkout.perform(request, { exchange, signal })).paths ?? [];
  }

  /** Edits a new checkout of `base` until its work is these contents. */
  async apply(base: string, contents: Contents, signal: AbortSignal): Promise<void> {
    const request = { job: 'apply', base, commit: contents.commit, submodules: contents.submodules } as const;
    await this.checkout.perform(request, { ...(await prepareExchange(this.checkout, contents)), signal });
  }

  /** Removes the largest of the files that were written since set-up, and returns their names. */
  async freeDisk(keepBytes: number, conversations: string[]): Promise<string[]> {
    return (await this.checkout.perform({ job: 'free-disk', keepBytes, conversations }, {})).paths ?? [];
  }

  /** A long session saves hundreds of times, and only the last is of use. */
  async #folderToSaveIn(): Promise<string> {
    if (this.#lastSave) await removeTree(this.#lastSave);
    this.#lastSave = await this.checkout.newExchange();
    return this.#lastSave;
  }
}
