import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { uniq } from 'es-toolkit';
import type { Candidate } from '../../core/issue/state.ts';
import { clipStart } from '../../core/wording/text.ts';
import { joinNul } from '../workspaces/inside/git.mjs';
import { lfsObjectOf, lfsPath, MAX_LFS_POINTER_BYTES } from '../workspaces/inside/names.mjs';
import { type Change, changesBetween } from './changes.ts';
import { basicAuthorization, GitError, git, Unavailable } from './git.ts';
import type { Mirror, Remote } from './mirror.ts';
import { guarded, type Ping, remoteGit } from './remote.ts';
import { Staging } from './staging.ts';
import { isAttributesFile, sizesOf, type TreeEntry } from './tree.ts';

const SEPARATOR = 'next blob';
const LASTING =
  /\[40[134]\]|\[410\]|does not exist|data quota|LFS budget|is disabled|Authori[sz]ation error|credentials/i;

/** The LFS objects that an Issue's agents have made. They stay out of the mirror until GitHub has them. */
export interface UnpublishedLfs {
  list(): Promise<string[]>;
  download(oid: string, file: string): Promise<void>;
}

export interface LfsFile {
  path: string;
  oid: string;
}

/** Those of the files whose content is a pointer. */
export async function pointersAmong(folder: string, files: Pick<Change, 'path' | 'blob'>[]): Promise<LfsFile[]> {
  const written = files.flatMap(({ path, blob }) => (blob ? { path, blob } : []));
  const sizes = await sizesOf(folder, written);
  const small = written.filter((_, index) => (sizes[index] ?? 0) < MAX_LFS_POINTER_BYTES);
  if (small.length === 0) return [];
  const input = small.map(({ blob }) => blob).join('\n');
  const texts = await git(folder, ['cat-file', `--batch=${SEPARATOR} %(objectname)`], { input });
  const oids = new Map<string, string>();
  for (const part of texts.split(`${SEPARATOR} `)) {
    const [blob = '', text] = [part.slice(0, part.indexOf('\n')), part.slice(part.indexOf('\n') + 1)];
    const oid = lfsObjectOf(text);
    if (oid) oids.set(blob, oid);
  }
  return small.flatMap(({ path, blob }) => (oids.has(blob) ? { path, oid: oids.get(blob) ?? '' } : []));
}

/** Puts those of the objects that are unpublished into the staging repository, and returns them. */
export async function stageLfs(staging: Staging, files: LfsFile[], unpublished: UnpublishedLfs): Promise<LfsFile[]> {
  const kept = new Set(files.length > 0 ? await unpublished.list() : []);
  const staged = files.filter(({ oid }) => kept.has(oid));
  for (const { oid } of staged) {
    const object = lfsPath(staging.folder, oid);
    await mkdir(dirname(object), { recursive: true });
    if (!existsSync(object)) await unpublished.download(oid, object);
  }
  return staged;
}

interface Subject {
  mirror: Mirror;
  remote: Remote;
  /** Has the commit, if the mirror has not. */
  staging?: Staging | undefined;
  commit: string;
  entries: TreeEntry[];
}

/** Brings a commit's LFS objects to this host. Returns the files of those that are unpublished, by their id. */
export async function fetchLfs(
  { mirror, remote, staging: given, commit, entries }: Subject,
  scratch: string,
  unpublished?: UnpublishedLfs,
): Promise<Map<string, string>> {
  const attributes = entries.filter(isAttributesFile).map(({ id }) => id);
  if (attributes.length === 0) return new Map();
  const rules = await git((given ?? mirror).folder, ['cat-file', '--batch'], { input: attributes.join('\n') });
  if (!/^[^#\n].*\sfilter=lfs\b/m.test(rules)) return new Map();

  // Not in the mirror, which sandboxes read: git-lfs logs its environment, and so the token, when it fails.
  const staging = given ?? (await Staging.create(await mkdtemp(join(scratch, 'lfs-')), mirror, remote.signal));
  await staging.git(['lfs', 'version']).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new Unavailable('The repository uses Git LFS. The operator must install git-lfs, and restart Control.');
  });
  const lacking = (await trackedIn(staging, commit, entries)).filter(
    ({ oid }) => !existsSync(lfsPath(mirror.folder, oid)),
  );
  const own = new Set((unpublished ? await stageLfs(staging, lacking, unpublished) : []).map(({ oid }) => oid));
  const published = uniq(lacking.map(({ oid }) => oid)).filter((oid) => !own.has(oid));
  if (published.length > 0) await download(staging, remote, commit, entries);
  for (const oid of published.filter((each) => existsSync(lfsPath(staging.folder, each)))) {
    await mkdir(dirname(lfsPath(mirror.folder, oid)), { recursive: true });
    await rename(lfsPath(staging.folder, oid), lfsPath(mirror.folder, oid));
  }
  return new Map([...own].map((oid) => [oid, lfsPath(staging.folder, oid)]));
}

/** Gives GitHub the unpublished objects that a commit points to, which it wants before the push. */
export async function uploadLfs(
  staging: Staging,
  remote: Remote,
  { sha, parents: [parent] }: Candidate,
  unpublished: UnpublishedLfs,
): Promise<void> {
  if (!parent || (await unpublished.list()).length === 0) return;
  const pointers = await pointersAmong(staging.folder, await changesBetween(staging, parent, sha));
  const files = await stageLfs(staging, pointers, unpublished);
  if (files.length > 0)
    await gitLfs(staging, remote, ['push', '--object-id', 'origin', ...uniq(files.map(({ oid }) => oid))]);
}

async function trackedIn(staging: Staging, commit: string, entries: TreeEntry[]): Promise<LfsFile[]> {
  await staging.git(['read-tree', commit]);
  const files = entries.filter(({ mode }) => mode.startsWith('100'));
  const input = joinNul(files.map(({ path }) => path));
  const answers = (await staging.git(['check-attr', '--cached', '-z', '--stdin', 'filter'], input)).split('\0');
  const tracked = files
    .filter((_, index) => answers[index * 3 + 2] === 'lfs')
    .map(({ path, id }) => ({ path, blob: id }));
  return pointersAmong(staging.folder, tracked);
}

async function download(staging: Staging, remote: Remote, commit: string, entries: TreeEntry[]): Promise<void> {
  const settings = entries.find(({ path }) => path === '.lfsconfig');
  // Only which files to fetch: its URL could send the token anywhere.
  const filters = await Promise.all(
    (settings ? ['include', 'exclude'] : []).map(async (key) => {
      const patterns = await staging.git(['config', '--blob', settings?.id ?? '', `lfs.fetch${key}`]).catch(() => '');
      return patterns ? [`--${key}=${patterns}`] : [];
    }),
  );
  await gitLfs(staging, remote, ['fetch', ...filters.flat(), 'origin', commit]).catch((error: unknown) => {
    if (!(error instanceof GitError && LASTING.test(error.output))) throw error;
    throw new Unavailable(`Files in Git LFS cannot be fetched from ${remote.url}: ${clipStart(error.output, 500)}`);
  });
}

async function gitLfs(staging: Staging, remote: Remote, args: string[]): Promise<void> {
  const { url } = remote;
  const endpoint = `${url.replace(/(\.git)?$/, '.git')}/info/lfs`;
  const settings = [
    `remote.origin.url=${url}`,
    `lfs.url=${endpoint}`,
    `lfs.pushurl=${endpoint}`,
    'lfs.locksverify=false',
    // By default it would go on trying a silent server for half an hour.
    'lfs.activitytimeout=15',
    'lfs.transfer.maxretries=2',
  ];
  const batch = `${endpoint}/objects/batch`;
  const command = [...settings.flatMap((setting) => ['-c', setting]), 'lfs', ...args];
  await guarded(remote, { route: `git lfs ${args[0]}`, target: args.at(-1) ?? '' }, (admitted) =>
    remoteGit(admitted, staging.folder, command, { tokenScope: batch, ping: lfsPing(remote, batch) }),
  );
}

/** Asks for no object, which the server refuses at once. */
function lfsPing(remote: Remote, batch: string): Ping {
  return async (signal) => {
    const token = await remote.token();
    const headers = { ...(token && { authorization: basicAuthorization(token) }) };
    await (await fetch(batch, { method: 'POST', headers, redirect: 'manual', signal })).arrayBuffer();
  };
}
