import { accessSync, constants, existsSync, globSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { foldersOf, isProgram, isWithin, linkTarget, realLocation } from './host-paths.ts';

/** The host paths that make the programs on a PATH work, and nothing beside them. */
export interface Toolchains {
  folders: string[];
  paths: string[];
  /** Settings files within `paths` that may hold a registry's token. */
  privateFiles: string[];
  /** Variables that lead a version manager to its host folder, since the home inside is another. */
  homes: Record<string, string>;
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
const RUSTUP_PARTS = ['toolchains', 'settings.toml', 'update-hashes', 'downloads', 'tmp'];
const PRIVATE_FILES = ['lib/node_modules/npm/{.npmrc,npmrc}', 'versions/*/{pip.conf,.condarc,etc/npmrc,etc/gemrc}'];
const MAX_LOOSE_PROGRAMS = 100;

export function findToolchains(path: string): Toolchains {
  const folders = toolFoldersOf(path);
  const paths = new Set<string>();
  const prefixes = new Set<string>();
  const homes: Record<string, string> = {};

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
    const rustup = rustupHomeOf(folder);
    if (rustup) {
      homes.RUSTUP_HOME ??= rustup;
      for (const part of RUSTUP_PARTS) paths.add(join(rustup, part));
    }
  }
  return {
    folders,
    paths: [...paths].filter((each) => existsSync(each) && !isBroad(each)),
    privateFiles: [...prefixes].flatMap((cwd) => globSync(PRIVATE_FILES, { cwd }).map((file) => join(cwd, file))),
    homes,
  };
}

export function toolFoldersOf(path: string): string[] {
  return foldersOf(path).filter(isToolFolder);
}

function isToolFolder(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
  } catch {
    return false;
  }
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

function rustupHomeOf(folder: string): string | undefined {
  if (!existsSync(join(folder, 'rustup'))) return undefined;
  const beside = dirname(dirname(folder));
  return [join(beside, '.rustup'), join(beside, 'rustup'), join(homedir(), '.rustup')].find((home) =>
    existsSync(join(home, 'toolchains')),
  );
}
