// Sorts what a change touches into tests, what defines the checks, and the source that they check.

import { posix } from 'node:path';
import { DEFAULT_INSTALL_INPUTS } from '../../config/install-inputs.ts';
import { findTestCases } from '../../core/evidence/test-cases.ts';
import {
  isCode,
  isFixture,
  isNamedAsTest,
  isShellScript,
  isTestPath,
  mayBeTest,
} from '../../core/evidence/test-files.ts';
import { type Change, changesBetween, matcher } from '../git/changes.ts';
import type { Staging } from '../git/staging.ts';
import { listTree, readTexts, type TreeEntry } from '../git/tree.ts';
import { isInstalledTool, isSettings, shadows } from './definitions.ts';
import { declaresDependencies, replacesProgram, shadowingBins } from './dependencies.ts';
import { isManifest, withBaseChecks } from './manifests.ts';
import { findNamed } from './named-files.ts';

export interface ChangedFile extends Change {
  /** `dependencies` is a manifest or lock file in which no check has changed. */
  kind: 'test' | 'definition' | 'dependencies' | 'source';
  /** Its entry in the base. */
  old: TreeEntry | undefined;
  /** Its texts, for a test's code, a file that a command names and a manifest. */
  before: string | undefined;
  after: string | undefined;
  /** It is a test, or a script that is run as a check, and not a helper or data. */
  isTest: boolean;
  /** Its tests are run by its own scripts, which the base does not have. */
  isInNewPackage: boolean;
  /** For a manifest in which both checks and dependencies changed: the change's, with the base's checks. */
  merged?: string | undefined;
}

export interface SortedChange {
  files: ChangedFile[];
  /** The base's tests, without their helpers and data. */
  baseTests: string[];
}

const isInstallInput = matcher(DEFAULT_INSTALL_INPUTS);

export async function sortChanges(
  staging: Staging,
  { fork, sha }: { fork: string; sha: string },
  { commands, testPaths }: { commands: string[]; testPaths: string[] },
): Promise<SortedChange> {
  const [changes, entries] = await Promise.all([changesBetween(staging, fork, sha), listTree(staging.folder, fork)]);
  const base = new Map(entries.map((entry) => [entry.path, entry]));
  const read = async (paths: string[]): Promise<Map<string, string>> => {
    const known = paths.flatMap((path) => base.get(path) ?? []);
    const texts = await readTexts(
      staging.folder,
      known.map(({ id }) => id),
    );
    return new Map(known.map(({ path, id }) => [path, texts.get(id) ?? '']));
  };
  const named = await findNamed(commands, {
    paths: new Set([...base.keys(), ...changes.map(({ path }) => path)]),
    read,
  });
  const isListed = testPaths.length > 0 ? matcher(testPaths) : () => false;
  const isTestFile = (path: string): boolean => (isTestPath(path) || isListed(path)) && !isInstalledTool(path);
  const hasTests = (path: string): boolean =>
    (isTestFile(path) && (isCode(path) || path.endsWith('.snap'))) || mayBeTest(path) || named.files.has(path);

  const wanted = changes.filter(({ path }) => hasTests(path) || isManifest(path) || declaresDependencies(path));
  const texts = await readTexts(
    staging.folder,
    wanted.flatMap(({ path, blob }) => [base.get(path)?.id, blob].filter((id) => id !== undefined)),
  );
  const folders = new Set([...base.keys()].flatMap(foldersAbove));
  const newPackages = changes
    .filter(({ path }) => path.endsWith('/package.json') && !isTestPath(path))
    .map(({ path }) => posix.dirname(path))
    .filter((folder) => !folders.has(folder));
  const files = changes.map((change): ChangedFile => {
    const { path, blob } = change;
    const old = base.get(path);
    const [before, after] = [old?.id, blob].map((id) =>
      id && wanted.includes(change) ? (texts.get(id) ?? '') : undefined,
    );
    const isTest = isTestFile(path) ? isNamedAsTest(path) : named.files.has(path) && isCode(path) && !isSettings(path);
    const isInNewPackage = !path.endsWith('.py') && newPackages.some((folder) => path.startsWith(`${folder}/`));
    return { ...change, kind: 'source', old, before, after, isTest, isInNewPackage };
  });

  const packages = files.filter(({ path }) => posix.basename(path) === 'package.json');
  const bins = packages.flatMap(({ path, before, after }) => shadowingBins(path, before, after, named.programs));
  const isProgramReplaced = packages.some(({ before, after }) => replacesProgram(before, after, named.programs));

  function kindOf(file: ChangedFile): ChangedFile['kind'] {
    const { path, isNew, before, after } = file;
    if (isInstalledTool(path) || bins.includes(path) || (isNew && shadows(path, named.programs))) return 'definition';
    if (isListed(path) || isFixture(path)) return 'test';
    if (isProgramReplaced && isInstallInput(path)) return 'definition';
    // A new package's own settings bear on none of the base's checks, unless Python loads them.
    const bearsOnBase = folders.has(posix.dirname(path)) || /\.(py|pth|txt)$/.test(path);
    if (isSettings(path) && bearsOnBase) return 'definition';
    if (isManifest(path) && bearsOnBase && withBaseChecks(path, before, after) !== after) return 'definition';
    if (isInstallInput(path)) return 'dependencies';
    if (named.files.has(path) && !isNew && isShellScript(path)) return 'definition';
    const declaresTests = mayBeTest(path) && findTestCases(path, before ?? after ?? '').length > 0;
    return isTestPath(path) || declaresTests ? 'test' : named.files.has(path) ? 'definition' : 'source';
  }

  for (const file of files) {
    file.kind = kindOf(file);
    const isShared = file.kind === 'definition' && isManifest(file.path) && !isProgramReplaced;
    const merged = isShared ? withBaseChecks(file.path, file.before, file.after) : undefined;
    if (merged !== file.before) file.merged = merged;
  }
  return { files, baseTests: [...base.keys()].filter((path) => isTestFile(path) && isNamedAsTest(path)) };
}

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? [folder] : [folder, ...foldersAbove(folder)];
}
