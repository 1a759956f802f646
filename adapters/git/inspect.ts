import { sum } from 'es-toolkit';
import type { Bounds } from '../../core/issue/feature.ts';
import type { Candidate } from '../../core/issue/state.ts';
import { formatCount, listSome, oneLine } from '../../core/wording/text.ts';
import { type Change, changesBetween, matcher, strayPaths } from './changes.ts';
import { mergeCommits } from './merge.ts';
import { findSecrets, type SecretSearch } from './secret-scan.ts';
import type { Staging } from './staging.ts';
import { readGitmodules } from './submodules.ts';
import { GITLINK, sizesOf } from './tree.ts';

interface Rejection {
  kind: 'protected' | 'stray' | 'rejected';
  reason: string;
  /** Those that a person could allow. */
  paths?: string[];
}

export const ALWAYS_PROTECTED = ['.github/**', '**/CODEOWNERS', '.gitmodules'];
export const MAX_CHANGED_FILES = 3000;
export const MAX_CHANGE_BYTES = 50 * 1024 * 1024;

export interface ChangeRules extends SecretSearch {
  protectedPaths: string[];
  allowedPaths: string[];
  bounds?: Bounds[];
  /** Conflicts that had no markers. */
  unmarked: string[];
}

/** Why the commit must not be published, whatever its checks would say. */
export async function inspectChange(
  staging: Staging,
  { parents: [first, merged], sha }: Candidate,
  rules: ChangeRules,
): Promise<Rejection | undefined> {
  const rejected = (reason: string): Rejection => ({ kind: 'rejected', reason });
  // A person's own commit is on the branch already.
  if (!first) return undefined;
  // What a merge brings in from the base is not this change's doing.
  const start = merged ? (await mergeCommits(staging, first, merged)).tree : first;
  const changes = await changesBetween(staging, start, sha);
  if (changes.length > MAX_CHANGED_FILES) {
    return rejected(
      `it changes ${formatCount(changes.length)} files, and the limit is ${formatCount(MAX_CHANGED_FILES)}.`,
    );
  }
  const nested = await undeclaredSubmodules(staging, sha, changes);
  if (nested.length > 0) return rejected(`it adds a git repository inside this one: ${named(nested)}.`);

  const written = changes.filter(({ blob, mode }) => blob !== undefined && mode !== GITLINK);
  if (sum(await sizesOf(staging.folder, written)) > MAX_CHANGE_BYTES) {
    return rejected(`the files that it changes are larger than ${MAX_CHANGE_BYTES / 1024 / 1024} MiB together.`);
  }

  const leaking = await findSecrets(staging, start, written, rules);
  if (leaking.length > 0) return rejected(`it contains one of the operator's secrets, in ${named(leaking)}.`);

  for (const { name, patterns } of rules.bounds ?? []) {
    const strays = await strayPaths(staging, changes, [...patterns, ...rules.allowedPaths]);
    const paths = changes.map(({ path }) => path).filter((path) => strays.includes(path));
    if (strays.length > 0)
      return { kind: 'stray', reason: `it changes paths outside ${name}: ${named(strays)}.`, paths };
  }

  const isProtected = matcher([...ALWAYS_PROTECTED, ...rules.protectedPaths]);
  const isAllowed = matcher(rules.allowedPaths);
  const touched = changes.map(({ path }) => path).filter((path) => isProtected(path) && !isAllowed(path));
  if (touched.length > 0)
    return { kind: 'protected', reason: `it changes a protected path: ${named(touched)}.`, paths: touched };
  const doubtful = rules.unmarked.filter((path) => !isAllowed(path));
  if (doubtful.length === 0) return undefined;
  const reason = `a person must accept how it settles a conflict that has no markers: ${named(doubtful)}.`;
  return { kind: 'protected', reason, paths: doubtful };
}

function named(paths: string[]): string {
  const short = paths.map((path) => oneLine(path, 100));
  return listSome(short, 5);
}

/** Without an entry in `.gitmodules`, nobody else could check it out. */
async function undeclaredSubmodules(staging: Staging, sha: string, changes: Change[]): Promise<string[]> {
  const pins = changes.filter(({ mode }) => mode === GITLINK).map(({ path }) => path);
  const declared = pins.length > 0 ? await readGitmodules(staging.folder, `${sha}:.gitmodules`).catch(() => []) : [];
  return pins.filter((path) => !declared.some((section) => section.path === path));
}
