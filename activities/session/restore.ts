import { createReadStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Staging } from '../../adapters/git/staging.ts';
import { unlessUnavailable } from '../../adapters/workspaces/build.ts';
import { fetchContents } from '../../adapters/workspaces/contents.ts';
import { CHECKOUT_FILE, CONVERSATION_FILE, TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import { DamagedFile } from '../../core/errors.ts';
import type { Blocker } from '../../core/issue/state.ts';
import { importBundle } from '../candidate.ts';
import type { Base } from '../origin.ts';
import type { Attempt } from './attempt.ts';
import { setUpBlocker } from './set-up.ts';

export interface Start {
  start: string;
  /** The store's key of a bundle whose tree goes on top. */
  edits?: string | undefined;
  /** The store's key of the checkout as the agent left it on that commit, if a checkpoint has that. */
  archive?: string | undefined;
}

type Restored = Partial<Pick<WorkspaceState, 'notRestored' | 'conversations'>>;

/** Brings a checkpoint, or what git made of the work, into a new workspace. Its parts stand in for a damaged one. */
export async function restore(
  { ports, watch, workspace, scratch, warn, job: { signal } }: Attempt,
  { upstream, policy }: Base,
  { start, edits, archive }: Start,
  checkpoint: string | undefined,
): Promise<Restored | { blocker: Blocker }> {
  if (!checkpoint && !edits) return {};
  const exchange = await workspace.checkout.newExchange();
  const skip = (key: string): undefined => void warn(`The stored file ${key} is damaged, and is left out.`);
  async function download(key: string, name: string): Promise<boolean | undefined> {
    const file = join(exchange, name);
    if (!(await ports.store.download(key, file))) return name === CHECKOUT_FILE ? false : skip(key);
    return (await isWholeArchive(file, signal)) || skip(key);
  }

  // All of it before any job runs, since the host must not write where a job may have left a link.
  const hasConversation = checkpoint && (await download(`${checkpoint}/${CONVERSATION_FILE}`, CONVERSATION_FILE));
  const hasArchive = archive && (await download(archive, CHECKOUT_FILE));
  const staging = await Staging.create(await mkdtemp(join(scratch, 'edits-')), upstream.mirror, signal);
  const commit =
    edits &&
    (await importBundle(ports.store, staging, { issue: watch.record, key: edits }, join(exchange, TREE_FILE)).catch(
      (error: unknown) => (error instanceof DamagedFile && hasArchive ? skip(edits) : Promise.reject(error)),
    ));
  // With an archive too: a submodule that the agent has moved borrows from this host's mirror.
  const contents =
    commit &&
    (await unlessUnavailable(ports, () =>
      fetchContents(upstream, { commit, staging }, { withSubmodules: policy.submodules, scratch }),
    ));

  if (hasConversation) await workspace.restoreConversations(exchange, signal);
  const restored = hasConversation ? {} : { conversations: {} };
  if (hasArchive) return { ...restored, notRestored: await workspace.restoreCheckout(exchange, upstream, signal) };
  const blocker = contents && 'checks' in contents && setUpBlocker(contents);
  if (blocker) return { blocker };
  if (contents && 'files' in contents) await workspace.apply(start, contents, signal);
  return restored;
}

/** gzip has a checksum of its own. */
function isWholeArchive(file: string, signal: AbortSignal): Promise<boolean> {
  const gunzip = createGunzip();
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  return pipeline(createReadStream(file), gunzip, nowhere, { signal }).then(
    () => gunzip.bytesWritten > 0,
    (error: NodeJS.ErrnoException) => (error.code?.startsWith('Z_') ? false : Promise.reject(error)),
  );
}
