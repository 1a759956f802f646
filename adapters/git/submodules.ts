import { hash } from 'node:crypto';
import { join, posix } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { RepoOutageError } from '../../core/errors.ts';
import { oneLine } from '../../core/wording/text.ts';
import { GitError, git, gitSucceeds, Unavailable } from './git.ts';
import type { Mirror, Remote } from './mirror.ts';
import { guarded, remoteGit } from './remote.ts';
import { locateSubmodule } from './submodule-url.ts';
import { GITLINK, listTree, type TreeEntry } from './tree.ts';

/** They could form a cycle, or multiply at each level. */
const MAX_SUBMODULES = 500;
const NO_ACCESS = /could not read Username|Authentication failed|not found|returned error: 40[134]/i;
const NO_COMMIT = /not our ref|unadvertised object|couldn't find remote ref|bad object/i;

/** What the operator lets Control fetch as a submodule. */
export interface SubmoduleAccess {
  /** Undefined for a repository that is neither served nor listed. */
  tokenFor(repo: string): Remote['token'] | undefined;
  allowsHost(url: URL): boolean;
  /** A person has accepted a `.gitmodules` that is not on GitHub yet. */
  trustsUnpublished: boolean;
}

export interface Submodule {
  /** From the root of the outermost checkout. */
  path: string;
  /** The path of the submodule that it is in, or empty. */
  parent: string;
  commit: string;
  mirror: Mirror;
  remote: Remote;
  entries: TreeEntry[];
}

interface Parent {
  path: string;
  url: string;
  /** A git folder that has its objects. */
  folder: string;
  entries: TreeEntry[];
  /** Whether its `.gitmodules` may name a private repository. */
  isTrusted: boolean;
}

/** Brings a commit's submodules, and theirs, into the mirror. Each comes after the one that it is in. */
export async function fetchSubmodules(
  { mirror, remote }: { mirror: Mirror; remote: Remote },
  { folder, entries }: Pick<Parent, 'folder' | 'entries'>,
  access: SubmoduleAccess,
): Promise<Submodule[]> {
  const file = gitmodulesIn(entries);
  if (!file) return [];
  const isTrusted = access.trustsUnpublished || (await wasPushed(mirror, file));
  const parents: Parent[] = [{ path: '', url: remote.url, folder, entries, isTrusted }];
  const found: Submodule[] = [];
  for (const parent of parents) {
    for (const { path, commit, written } of await declaredIn(parent)) {
      if (found.length === MAX_SUBMODULES) throw new Unavailable(`There are more than ${MAX_SUBMODULES} submodules.`);
      const name = `The submodule ${oneLine(path, 100)}`;
      const location = locateSubmodule(written, parent.url, remote.url);
      if (!location) throw new Unavailable(`${name} has a URL that names no repository on the web. ${LEAVE_EMPTY}`);
      const { url, repo } = location;
      if (!repo && !access.allowsHost(new URL(url))) {
        throw new Unavailable(
          `${name} is on ${new URL(url).host}, which is not in sandbox.allow_hosts. ${LEAVE_EMPTY}`,
        );
      }

      const token = repo && parent.isTrusted ? access.tokenFor(repo) : undefined;
      const itsRemote = { ...remote, url, token: token ?? (async () => '') };
      // What was fetched with credentials is not there for a checkout that has none.
      const itsMirror = mirror.submodule(hash('sha1', `${url} ${token !== undefined}`));
      await itsMirror.ensureCommit(itsRemote, commit).catch((error: unknown) => {
        const output = error instanceof GitError ? error.output : '';
        if (NO_COMMIT.test(output))
          throw new Unavailable(`${name} is pinned at ${commit}, which ${url} does not have.`);
        if (!NO_ACCESS.test(output)) throw error;
        throw new Unavailable(`${name} cannot be read from ${url}. ${whyNoAccess(repo, parent, token)} ${LEAVE_EMPTY}`);
      });
      const inside = await listTree(itsMirror.folder, commit);
      found.push({ path, parent: parent.path, commit, mirror: itsMirror, remote: itsRemote, entries: inside });
      parents.push({ path, url, folder: itsMirror.folder, entries: inside, isTrusted: token !== undefined });
    }
  }
  return found;
}

/** Brings in its branches and tags as they are now. A checkout needs only the pin, so a failure stops nothing. */
export async function refreshSubmodule({ mirror, remote }: Submodule): Promise<void> {
  try {
    const listing = await guarded(remote, { route: 'git ls-remote', target: 'HEAD' }, (admitted) =>
      remoteGit(admitted, mirror.folder, ['ls-remote', '--symref', '--', remote.url, 'HEAD']),
    );
    const [, named = ''] = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listing) ?? [];
    const isBranch = await gitSucceeds(mirror.folder, ['check-ref-format', `refs/heads/${named}`]);
    const branch = isBranch ? named : 'unused';
    await mirror.fetchBranch(remote, branch);
    // `git submodule update --remote` follows the default branch.
    await writeFileAtomic(join(mirror.folder, 'HEAD'), `ref: refs/heads/${branch}\n`);
  } catch (error) {
    if (!(error instanceof GitError || error instanceof RepoOutageError)) throw error;
  }
}

const LEAVE_EMPTY = 'With "submodules: false" in the policy, all submodules stay empty.';

function whyNoAccess(repo: string | undefined, parent: Parent, token: Remote['token'] | undefined): string {
  if (!repo) return 'Control has credentials only for GitHub.';
  if (token) return `Give Control's account or App read access to ${repo}.`;
  if (parent.isTrusted) return `If it is private, the operator must add ${repo} to submodule_repos.`;
  return parent.path
    ? `If it is private, the operator must add both ${repo} and the repository that includes it to submodule_repos.`
    : 'Control uses no credentials for a .gitmodules that no person has accepted.';
}

/** As `.gitmodules`: an agent can get the same text published under another name. */
async function wasPushed({ folder }: Mirror, blob: string): Promise<boolean> {
  const args = ['log', '--branches', '--full-history', '-m', '-1', '-s', '--format=%H', `--find-object=${blob}`];
  return (
    (await gitSucceeds(folder, ['cat-file', '-e', blob])) && (await git(folder, [...args, '--', '.gitmodules'])) !== ''
  );
}

function gitmodulesIn(entries: TreeEntry[]): string | undefined {
  return entries.find(({ path, mode }) => path === '.gitmodules' && mode.startsWith('100'))?.id;
}

/** The settings of each submodule in a tree's `.gitmodules`. */
export async function readGitmodules(folder: string, blob: string): Promise<Record<string, string>[]> {
  const listing = await git(folder, ['config', '-z', '--blob', blob, '--list']).catch((error: unknown) => {
    throw error instanceof GitError ? new Unavailable(`.gitmodules cannot be read: ${error.output}`) : error;
  });
  const sections = new Map<string, Record<string, string>>();
  for (const [, name = '', key = '', value = ''] of listing.matchAll(/(?:^|\0)submodule\.([^\0\n]+)\.(\w+)\n([^\0]*)/g))
    sections.set(name, { ...sections.get(name), [key]: value });
  return [...sections.values()];
}

/** As with git, one that is not declared, or has `update = none`, stays empty. */
async function declaredIn(parent: Parent): Promise<{ path: string; commit: string; written: string }[]> {
  const file = gitmodulesIn(parent.entries);
  const pins = parent.entries.filter(({ mode }) => mode === GITLINK);
  if (!file || pins.length === 0) return [];
  const sections = await readGitmodules(parent.folder, file);
  return pins.flatMap(({ path, id }) => {
    const { url, update } = sections.findLast((section) => section.path === path) ?? {};
    return url && update !== 'none' ? { path: posix.join(parent.path, path), commit: id, written: url } : [];
  });
}
