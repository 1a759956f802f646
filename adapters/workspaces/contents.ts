import { constants, copyFile } from 'node:fs/promises';
import { join, posix, relative } from 'node:path';
import { GitError, Unavailable } from '../git/git.ts';
import { fetchLfs, type UnpublishedLfs } from '../git/lfs.ts';
import type { Mirror, Remote } from '../git/mirror.ts';
import type { Staging } from '../git/staging.ts';
import { fetchSubmodules, refreshSubmodule, type Submodule, type SubmoduleAccess } from '../git/submodules.ts';
import { GITLINK, listTree, type TreeEntry } from '../git/tree.ts';
import type { Checkout } from './checkout.ts';
import { LFS_PREFIX } from './inside/names.mjs';
import type { SubmoduleSource } from './requests.ts';

/** A served repository, as checkouts are made from it. */
export interface Upstream {
  id: number;
  /** As `repos` names it. */
  name: string;
  baseBranch: string;
  mirror: Mirror;
  remote: Remote;
  submodules: SubmoduleAccess;
  lfs?: UnpublishedLfs;
}

/** A commit, and the repository that has it if the mirror has not. */
export interface Revision {
  commit: string;
  staging?: Staging | undefined;
}

export interface Contents extends Revision {
  /** Of the commit and of its submodules. */
  files: TreeEntry[];
  submodules: SubmoduleSource[];
  /** The host files of its unpublished LFS objects, by their id. */
  lfs: Map<string, string>;
  /** The submodules again, with their mirrors on this host. */
  mirrored: Submodule[];
}

/** Fetches, outside any sandbox, what a checkout of the commit needs beside it: submodules and LFS objects. */
export async function fetchContents(
  upstream: Upstream,
  revision: Revision,
  { withSubmodules, scratch }: { withSubmodules: boolean; scratch: string },
): Promise<Contents> {
  const { mirror, remote } = upstream;
  const { folder } = revision.staging ?? mirror;
  const entries = await listTree(folder, revision.commit);
  const lfs = await fetchLfs({ mirror, remote, ...revision, entries }, scratch, upstream.lfs);
  const found = withSubmodules ? await fetchSubmodules(upstream, { folder, entries }, upstream.submodules) : [];
  for (const submodule of found) await fetchLfs(submodule, scratch);

  const nested = found.flatMap(({ path, entries: inside }) =>
    inside.map((entry) => ({ ...entry, path: posix.join(path, entry.path) })),
  );
  const submodules = found.map(({ path, parent, commit, remote: { url }, mirror: its }) => {
    return { path, parent, commit, url, mirror: relative(mirror.folder, its.folder) };
  });
  const files = [...entries, ...nested].filter(({ mode }) => mode !== GITLINK);
  return { ...revision, files, submodules, lfs, mirrored: found };
}

/** For an agent, who may be asked to update a submodule: the host's mirror may end where the pin is. */
export async function refreshSubmodules(upstream: Upstream, commit: string): Promise<void> {
  const { folder } = upstream.mirror;
  try {
    const entries = await listTree(folder, commit);
    for (const each of await fetchSubmodules(upstream, { folder, entries }, upstream.submodules))
      await refreshSubmodule(each);
  } catch (error) {
    // The workspace has its submodules already, and verification reports what is in the way.
    if (!(error instanceof Unavailable || error instanceof GitError)) throw error;
  }
}

/** What a job needs to check these contents out. */
export async function prepareExchange(
  checkout: Checkout,
  { staging, lfs }: Contents,
): Promise<{ exchange: string; staging: Staging | undefined }> {
  const exchange = await checkout.newExchange();
  for (const [oid, file] of lfs) await copyFile(file, join(exchange, LFS_PREFIX + oid), constants.COPYFILE_FICLONE);
  return { exchange, staging };
}
