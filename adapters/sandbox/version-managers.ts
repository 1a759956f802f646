import { existsSync, globSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Environment } from '../../config/secrets.ts';
import { asdfSettings, homeOf, miseSettings, toolVersions } from './global-versions.ts';
import { isWithin, linkTarget, textOf } from './host-paths.ts';

/** A program whose shims choose a version each time they run, from a folder that is not in the sandbox's home. */
export interface VersionManager {
  /** The folder on the PATH. */
  shims: string;
  root: string;
  /** What it needs of `root`, beside the usual parts of an installation. */
  parts: string[];
  /** The folder of each installed version. */
  versions: string[];
  /** Variables that lead it to host folders. */
  homes: Record<string, string>;
  variables?: Record<string, string>;
  /** The text of the settings files that variables lead it to, by variable. */
  settings?: Record<string, { text: string; extension: string }>;
  /** The text of those that it looks for only in the home, by name. */
  homeFiles?: Record<string, string>;
  /** The operator's default versions, where `root` holds them. */
  defaults?: string;
}

export function findVersionManagers(folders: string[], env: Environment): VersionManager[] {
  const kinds = [mise, asdf, pyenvLike, volta, rustup];
  return folders.flatMap((folder) => kinds.flatMap((kind) => kind(folder, dirname(folder), env) ?? []).slice(0, 1));
}

/** Started through a shim, Control has that shim's choice in front of its PATH, where it would overrule a repository's. */
export function withShimsFirst(folders: string[], managers: VersionManager[]): string[] {
  const shimsFor = (folder: string): string[] =>
    managers.filter(({ versions }) => versions.some((each) => isWithin(folder, each))).map(({ shims }) => shims);
  return [...new Set(folders.flatMap((folder) => [...shimsFor(folder), folder]))];
}

function mise(shims: string, root: string, env: Environment): VersionManager | undefined {
  if (basename(shims) !== 'shims') return undefined;
  if (!readdirSync(shims).some((name) => basename(linkTarget(join(shims, name)) ?? '') === 'mise')) return undefined;
  return {
    ...{ shims, root, parts: ['installs', 'plugins', 'migrations'], versions: found(root, 'installs/*/*') },
    homes: { MISE_DATA_DIR: root },
    // The repository's code runs in the sandbox anyway, and nobody is there to be asked.
    variables: { MISE_TRUSTED_CONFIG_PATHS: '/' },
    settings: { MISE_GLOBAL_CONFIG_FILE: { text: miseSettings(env), extension: '.toml' } },
  };
}

function asdf(shims: string, root: string, env: Environment): VersionManager | undefined {
  if (basename(shims) !== 'shims' || !existsSync(join(root, 'installs'))) return undefined;
  return {
    ...{ shims, root, parts: ['installs', 'plugins', 'defaults', 'version.txt'] },
    versions: found(root, 'installs/*/*'),
    homes: { ASDF_DATA_DIR: root },
    settings: { ASDF_CONFIG_FILE: { text: asdfSettings(env), extension: '.asdfrc' } },
    homeFiles: { '.tool-versions': toolVersions(env) },
  };
}

/** pyenv, rbenv, nodenv and the others of that design. */
function pyenvLike(shims: string, root: string): VersionManager | undefined {
  if (basename(shims) !== 'shims' || !existsSync(join(root, 'versions'))) return undefined;
  const name = /^\.?([a-z]+env)$/.exec(basename(root))?.[1];
  return {
    ...{ shims, root, parts: [], versions: found(root, 'versions/*') },
    homes: name ? { [`${name.toUpperCase()}_ROOT`]: root } : {},
    defaults: textOf(join(root, 'version')),
  };
}

function volta(shims: string, root: string): VersionManager | undefined {
  if (basename(shims) !== 'bin' || !existsSync(join(root, 'tools/image'))) return undefined;
  return {
    ...{ shims, root, parts: ['tools', ...globSync('layout.v*', { cwd: root })] },
    versions: found(root, 'tools/image/*/*'),
    homes: { VOLTA_HOME: root },
    defaults: textOf(join(root, 'tools/user/platform.json')),
  };
}

function rustup(shims: string, cargo: string, env: Environment): VersionManager | undefined {
  if (!existsSync(join(shims, 'rustup'))) return undefined;
  const beside = dirname(cargo);
  const root = [join(beside, '.rustup'), join(beside, 'rustup'), join(homeOf(env), '.rustup')].find((home) =>
    existsSync(join(home, 'toolchains')),
  );
  if (!root) return undefined;
  return {
    ...{ shims, root, parts: ['toolchains', 'settings.toml', 'update-hashes', 'downloads', 'tmp'] },
    versions: found(root, 'toolchains/*'),
    homes: { RUSTUP_HOME: root },
    defaults: textOf(join(root, 'settings.toml')),
  };
}

function found(root: string, pattern: string): string[] {
  return globSync(pattern, { cwd: root })
    .sort()
    .map((path) => join(root, path));
}
