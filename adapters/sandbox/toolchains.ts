import { constants, existsSync, globSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { mapValues } from 'es-toolkit';
import { cachedFile } from '../store/cached-file.ts';
import { foldersOf, isProgram, isWithin, linkTarget, mayAccess, realLocation, textOf } from './host-paths.ts';
import type { SandboxSettings } from './sandbox.ts';
import { findVersionManagers, type VersionManager, withShimsFirst } from './version-managers.ts';

/** The host paths that make the programs on a PATH work, and nothing beside them. */
export interface Toolchains {
  folders: string[];
  paths: string[];
  /** Files within `paths` to leave out, such as settings that may hold a registry's token. */
  privateFiles: string[];
  managers: VersionManager[];
}

const PROGRAM_FOLDERS = ['bin', 'sbin', 'condabin', 'shims'];
const COMMON_PARTS = ['bin', 'sbin', 'lib', 'lib64', 'libexec', 'include', 'share'];

/** An installation is known by a marker, and only the parts named here are shown: never `etc` or a dotfile. */
const PARTS_BY_MARKER: Record<string, string[]> = {
  'bin/node': [],
  'lib/node_modules': [],
  'conda-meta': ['ssl', 'go', 'x86_64-conda-linux-gnu', 'aarch64-conda-linux-gnu'],
  'pyvenv.cfg': ['pyvenv.cfg'],
  'bin/python3': [],
  'lib/ruby': [],
  'lib/rustlib': [],
  'pkg/tool': ['pkg', 'src', 'api', 'misc', 'VERSION', 'go.env'],
  'lib/jvm.cfg': ['conf', 'jmods', 'release'],
  'bin/m2.conf': ['boot', 'conf/logging'],
  'bin/gradle': [],
  Cellar: ['Cellar', 'opt'],
  shims: ['shims', 'versions', 'version', 'plugins', 'pyenv.d', 'rbenv.d', 'nodenv.d'],
};
/** Within an installation. */
const PRIVATE_FILES = [
  ...['lib/node_modules/npm/.npmrc', 'lib/node_modules/npm/npmrc', 'etc/npmrc', 'etc/gemrc', 'pip.conf', '.condarc'],
  ...['credentials', 'credentials.toml', 'config.toml', 'conf/settings.xml'],
];
/** It rewrites the read-only shims after pip has installed something, and fails pip when it cannot. */
const PYENV_REHASH_HOOK = 'pyenv.d/exec/pip-rehash.bash';
const MAX_LOOSE_PROGRAMS = 100;

export function findToolchains({ path, hostEnv = process.env }: Pick<SandboxSettings, 'path' | 'hostEnv'>): Toolchains {
  const folders = toolFoldersOf(path);
  const managers = findVersionManagers(folders, hostEnv);
  const paths = new Set<string>();
  const prefixes = new Set<string>();

  function addInstallationOf(folder: string): void {
    const prefix = dirname(folder);
    if (!PROGRAM_FOLDERS.includes(basename(folder)) || prefixes.has(prefix)) return;
    prefixes.add(prefix);
    for (const part of partsOf(prefix)) paths.add(part);
  }

  function addProgram(program: string): void {
    if (paths.has(program) || !isProgram(program)) return;
    paths.add(program);
    addInstallationOf(dirname(program));
    const target = linkTarget(program);
    if (target) addProgram(target);
  }

  addProgram(process.execPath);
  for (const folder of folders) {
    const real = realpathSync(folder);
    if (real === '/usr/bin' || real === '/usr/sbin') continue;
    const programs = readdirSync(folder).map((name) => join(folder, name));
    if (PROGRAM_FOLDERS.includes(basename(folder))) {
      paths.add(folder);
      addInstallationOf(folder);
      addInstallationOf(real);
      for (const target of programs.map(linkTarget)) if (target) addProgram(target);
    } else {
      // Any folder can be put on a PATH, so nothing says that its other files are fit to show.
      for (const program of programs.filter(isProgram).slice(0, MAX_LOOSE_PROGRAMS)) addProgram(program);
    }
  }
  for (const { root, parts, versions } of managers) {
    for (const part of parts) paths.add(join(root, part));
    // A version may be a link to an installation elsewhere.
    for (const version of versions.filter((each) => !isWithin(realLocation(each), realLocation(root)))) {
      for (const prefix of [linkTarget(version) ?? version, realLocation(version)]) {
        paths.add(join(prefix, 'bin'));
        addInstallationOf(join(prefix, 'bin'));
      }
    }
  }
  const installations = [...prefixes, ...managers.flatMap(({ root, versions }) => [root, ...versions])];
  return {
    folders: withShimsFirst(folders, managers),
    paths: [...paths].filter((each) => existsSync(each) && !isBroad(each)),
    privateFiles: [
      ...installations.flatMap((folder) => [...PRIVATE_FILES, PYENV_REHASH_HOOK].map((file) => join(folder, file))),
      ...managers.flatMap(settingsWithLogins),
    ],
    managers,
  };
}

/** What leads the version managers to their files. `placeOf` says how a process inside names a host path. */
export function managersEnvironment(
  managers: VersionManager[],
  placeOf: (path: string, isCopy: boolean) => string,
): Record<string, string> {
  const variables = managers.map(({ homes, variables, settings = {} }) => ({
    ...mapValues(homes, (folder) => placeOf(folder, false)),
    ...mapValues(settings, ({ text, extension }) => placeOf(cachedFile(text, extension), true)),
    ...variables,
  }));
  // The first on the PATH wins.
  return Object.assign({}, ...variables.reverse());
}

/** A plugin's git settings are left out only if need be, as each costs every sandbox some mounts. */
function settingsWithLogins({ root }: VersionManager): string[] {
  const under = (pattern: string): string[] => globSync(pattern, { cwd: root }).map((file) => join(root, file));
  const clones = under('plugins/*/.git/config').filter((file) => /:\/\/\S+@|extraheader/i.test(textOf(file)));
  return [...clones, ...under('installs/maven/*/*/conf/settings.xml')];
}

export function toolFoldersOf(path: string): string[] {
  return foldersOf(path).filter(isToolFolder);
}

function isToolFolder(folder: string): boolean {
  if (!mayAccess(folder, constants.R_OK | constants.X_OK)) return false;
  // npm puts the node_modules/.bin of whichever project started Control on the PATH.
  return statSync(folder).isDirectory() && !folder.split('/').includes('node_modules') && !isBroad(folder);
}

function isBroad(path: string): boolean {
  const real = realLocation(path);
  return [homedir(), tmpdir(), '/tmp', '/var/tmp', '/home', '/run', '/etc', '/proc', '/dev'].some((place) =>
    isWithin(realLocation(place), real),
  );
}

function partsOf(prefix: string): string[] {
  if (prefix === '/' || prefix === '/usr') return [];
  const kinds = Object.entries(PARTS_BY_MARKER).filter(([marker]) => existsSync(join(prefix, marker)));
  if (kinds.length === 0) return [];
  // These hold a person's data beside their programs.
  const personal = basename(prefix) === '.local' || isBroad(prefix);
  const parts = personal ? ['bin', 'lib'] : [...COMMON_PARTS, ...kinds.flatMap(([, extra]) => extra)];
  return parts.map((part) => join(prefix, part));
}
