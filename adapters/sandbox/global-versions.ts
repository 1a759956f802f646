import { globSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt, isPlainObject, mapValues, pickBy } from 'es-toolkit';
import { parse, stringify } from 'smol-toml';
import type { Environment } from '../../config/secrets.ts';
import { textOf } from './host-paths.ts';

// The operator's own files may hold tokens, so a sandbox gets copies with only what chooses a version.

const MISE_SETTINGS = /^(idiomatic_version_file|legacy_version_file|disable_tools|enable_tools|experimental)/;

export function toolVersions(env: Environment): string {
  return textOf(join(homeOf(env), '.tool-versions')).replace(/[ \t]*#.*/g, '');
}

export function asdfSettings(env: Environment): string {
  const text = textOf(env.ASDF_CONFIG_FILE || join(homeOf(env), '.asdfrc'));
  return `${/^legacy_version_file *= *\w+/m.exec(text)?.[0] ?? ''}\n`;
}

export function miseSettings(env: Environment): string {
  const home = homeOf(env);
  const folder = env.MISE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(home, '.config'), 'mise');
  const files = [
    '/etc/mise/config.toml',
    ...globSync('conf.d/*.toml', { cwd: folder })
      .sort()
      .map((file) => join(folder, file)),
    env.MISE_GLOBAL_CONFIG_FILE || join(folder, 'config.toml'),
    ...['mise.toml', '.mise.toml'].map((name) => join(home, name)),
  ];
  // A file that mise itself cannot read chooses nothing.
  const tables = files.map((file) => attempt(() => parse(textOf(file)))[1] ?? {});
  const merged = (name: string): Record<string, unknown> => Object.assign({}, ...tables.map((table) => table[name]));
  const lines = toolVersions(env).split('\n');
  const listed = lines
    .map((line) => line.trim().split(/\s+/))
    .flatMap(([tool, ...versions]) => (versions[0] ? [[tool, versions]] : []));
  return stringify({
    tools: { ...Object.fromEntries(listed), ...mapValues(merged('tools'), versionOnly) },
    settings: pickBy(merged('settings'), (_, name) => MISE_SETTINGS.test(name)),
  });
}

function versionOnly(request: unknown): unknown {
  if (Array.isArray(request)) return request.map(versionOnly);
  return isPlainObject(request) ? (request.version ?? 'latest') : request;
}

export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}
