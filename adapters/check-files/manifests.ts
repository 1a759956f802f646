// Files that both declare dependencies and define checks. The first part is the change's, and the second the base's.

import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { attempt, isPlainObject } from 'es-toolkit';
import { get, set, unset } from 'es-toolkit/compat';
import * as toml from 'smol-toml';
import * as yaml from 'yaml';

export type Document = Record<string, unknown>;

interface Format {
  parse(text: string): unknown;
  /** `like` is a text whose layout to keep, as a formatter may check it. */
  print(document: Document, like: string): string;
  /** The paths of the keys that define checks. */
  checkKeys(document: Document): string[][];
}

const PACKAGE_KEYS = [
  ...['scripts', 'config', 'wireit', 'jest', 'vitest', 'mocha', 'ava', 'tap', 'c8', 'nyc', 'babel'],
  ...['eslintConfig', 'eslintIgnore', 'prettier', 'xo', 'standard', 'stylelint', 'knip'],
];
const PACKAGING_TOOLS = /^(poetry|uv|pdm|setuptools.*|flit|maturin|hatch|pixi)$/;
const PYTHON_KEYS = [
  'project.entry-points.pytest11',
  'tool.poetry.plugins.pytest11',
  'tool.pdm.scripts',
  'tool.pixi.tasks',
  'tool.hatch.envs.default.scripts',
];
const NPM_CHECK_KEYS =
  /^(script-?shell|shell-?emulator|node-?options|if-present|(include-)?workspace.*|ignore-scripts|call)$/i;

export function keysOf(value: unknown): string[] {
  return isPlainObject(value) ? Object.keys(value) : [];
}

const keysLike =
  (pattern: RegExp): Format['checkKeys'] =>
  (document) =>
    keysOf(document).flatMap((key) => (pattern.test(key) ? [[key]] : []));

const YAML: Format = {
  parse: yaml.parse,
  print: (document) => yaml.stringify(document),
  checkKeys: keysLike(NPM_CHECK_KEYS),
};

/** Each part of the text is kept as it is written, under the name that it starts with. */
function textParts(boundary: RegExp, checkKeys: RegExp): Format {
  const nameOf = (part: string): string => /[\w:./@-]+/.exec(part)?.[0] ?? '';
  return {
    parse: (text) => Object.fromEntries(Object.entries(Object.groupBy(text.split(boundary), nameOf))),
    print: (document) => `${Object.values(document).flat().join('\n')}\n`,
    checkKeys: keysLike(checkKeys),
  };
}

const FORMATS = new Map<string, Format>(
  Object.entries({
    'package.json': {
      parse: JSON.parse,
      print: (document, like) =>
        JSON.stringify(document, null, /^[ \t]+/m.exec(like)?.[0]) + (/\n$/.exec(like)?.[0] ?? ''),
      checkKeys: () => PACKAGE_KEYS.map((key) => [key]),
    },
    'pyproject.toml': {
      parse: toml.parse,
      print: (document) => toml.stringify(document),
      checkKeys: ({ tool }) => [
        ...keysOf(tool).flatMap((name) => (PACKAGING_TOOLS.test(name) ? [] : [['tool', name]])),
        ...PYTHON_KEYS.map((key) => key.split('.')),
      ],
    },
    'setup.cfg': textParts(/\r?\n(?=\[)/, /^(?!metadata|options(?!\.entry_points))/),
    '.npmrc': textParts(/\r?\n/, NPM_CHECK_KEYS),
    'pnpm-workspace.yaml': YAML,
    '.yarnrc.yml': { ...YAML, checkKeys: keysLike(/^(yarnPath|plugins)$/) },
  } satisfies Record<string, Format>),
);

export function isManifest(path: string): boolean {
  return FORMATS.has(posix.basename(path));
}

/** Undefined when it is not valid. */
export function parseManifest(path: string, text: string | undefined): Document | undefined {
  if (text === undefined) return {};
  const [, document] = attempt(() => FORMATS.get(posix.basename(path))?.parse(text.replace(/^\uFEFF/, '')));
  return isPlainObject(document) ? document : undefined;
}

export function scriptsOf(packageJson: string | undefined): Record<string, string> {
  const { scripts } = parseManifest('package.json', packageJson) ?? {};
  return Object.fromEntries(keysOf(scripts).map((name) => [name, String(get(scripts, [name]))]));
}

/** The change's manifest with the base's checks. That is `before` or `after` itself where it can be. */
export function withBaseChecks(
  path: string,
  before: string | undefined,
  after: string | undefined,
): string | undefined {
  const format = FORMATS.get(posix.basename(path));
  const [old, now] = [parseManifest(path, before), parseManifest(path, after)];
  if (!format || !old || !now) return before;
  const changed = [...format.checkKeys(old), ...format.checkKeys(now)].filter(
    (key) => !isDeepStrictEqual(get(old, key), get(now, key)),
  );
  const workspaces = keptWorkspaces(old, now);
  if (changed.length === 0 && !workspaces) return after;
  if (after === undefined) return before;

  for (const key of changed) {
    if (get(old, key) === undefined) unset(now, key);
    else set(now, key, get(old, key));
  }
  if (keysOf(now.tool).length === 0) delete now.tool;
  if (workspaces) set(now, workspaces.key, workspaces.folders);
  return isDeepStrictEqual(old, now) ? before : format.print(now, after);
}

/** A workspace that is no longer listed is no longer checked. A new one must stay, as the lock file has it. */
function keptWorkspaces(old: Document, now: Document): { key: string; folders: unknown[] } | undefined {
  const key = ['workspaces', 'workspaces.packages', 'packages'].find((each) => Array.isArray(get(old, each)));
  if (!key) return undefined;
  const [before, after] = [old, now].map((document): unknown[] => [get(document, key) ?? []].flat()) as [
    unknown[],
    unknown[],
  ];
  const folders = [...new Set([...before, ...after.filter((folder) => !String(folder).startsWith('!'))])];
  return isDeepStrictEqual(new Set(folders), new Set(after)) ? undefined : { key, folders };
}
