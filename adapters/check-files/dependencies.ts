import { posix } from 'node:path';
import { attempt } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import * as toml from 'smol-toml';
import { keysOf, parseManifest } from './manifests.ts';

const NPM_SECTIONS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
const NPM_OVERRIDES = ['overrides', 'resolutions', 'pnpm.overrides'];
/** A path, a URL, a repository or another package's name, in place of a version. */
const FROM_ELSEWHERE = /^(?!workspace:|catalog:).*[:/]|\.tgz$/;

type Reader = (text: string) => string[];

const namesIn = (document: unknown, sections: string[]): string[] =>
  sections.flatMap((key) => keysOf(get(document, key)));
const valuesOf = (table: unknown): unknown[] => keysOf(table).map((key) => get(table, [key]));
const matching =
  (pattern: RegExp): Reader =>
  (text) =>
    [...text.matchAll(pattern)].map(([, name = '']) => name);

const requirements = matching(/^[ \t]*(?:-e )?([A-Za-z0-9][\w.-]*(?:\+?\w*:\/\/\S+)?)/gm);

function pythonProject(text: string): string[] {
  const document = toml.parse(text);
  const groups = ['project.optional-dependencies', 'dependency-groups'].flatMap((key) => valuesOf(get(document, key)));
  const listed = [get(document, 'project.dependencies'), ...groups].flat().filter((entry) => typeof entry === 'string');
  const poetry = [get(document, 'tool.poetry'), ...valuesOf(get(document, 'tool.poetry.group'))];
  return [
    ...requirements(listed.join('\n')),
    ...poetry.flatMap((part) => namesIn(part, ['dependencies', 'dev-dependencies'])),
  ];
}

const READERS: [RegExp, Reader][] = [
  [/(^|\/)package\.json$/, (text) => namesIn(parseManifest('package.json', text), NPM_SECTIONS)],
  [/(^|\/)pyproject\.toml$/, pythonProject],
  [/(^|\/)([^/]*requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/, requirements],
  [/(^|\/)Pipfile$/, (text) => namesIn(toml.parse(text), ['packages', 'dev-packages'])],
  [
    /(^|\/)Cargo\.toml$/,
    (text) =>
      namesIn(toml.parse(text), ['dependencies', 'dev-dependencies', 'build-dependencies', 'workspace.dependencies']),
  ],
  [/(^|\/)go\.mod$/, matching(/^(?:require |\t)(\S+) v\S+\s*$/gm)],
  [/(^|\/)Gemfile$/, matching(/^[ \t]*gem ['"]([^'"\n]+)/gm)],
  [/(^|\/)composer\.json$/, (text) => namesIn(JSON.parse(text), ['require', 'require-dev'])],
];

export function declaresDependencies(path: string): boolean {
  return !path.includes('node_modules/') && READERS.some(([name]) => name.test(path));
}

export function addedDependencies(path: string, before = '', after = ''): string[] {
  const read = READERS.find(([name]) => name.test(path))?.[1];
  const [old = [], now = []] = [before, after].map((text) => attempt(() => read?.(text))[1] ?? []);
  return now.filter((name) => !old.includes(name));
}

/** Whether a package.json now gets one of these programs from somewhere else than its registry. */
export function replacesProgram(before: string | undefined, after: string | undefined, programs: Set<string>): boolean {
  const [old, now] = [before, after].map((text) => parseManifest('package.json', text));
  return [...NPM_SECTIONS, ...NPM_OVERRIDES].some((section) =>
    keysOf(get(now, section)).some((name) => {
      const [was, is] = [old, now].map((document) => get(get(document, section), [name]));
      return programs.has(name) && was !== is && typeof is === 'string' && FROM_ELSEWHERE.test(is);
    }),
  );
}

/** The files that a package.json newly offers under the name of one of these programs. */
export function shadowingBins(
  path: string,
  before: string | undefined,
  after: string | undefined,
  programs: Set<string>,
): string[] {
  const [old, now] = [before, after].map((text) => {
    const { name, bin } = parseManifest('package.json', text) ?? {};
    return typeof bin === 'string' ? { [posix.basename(String(name))]: bin } : bin;
  });
  const fresh = keysOf(now).filter((name) => programs.has(name) && !keysOf(old).includes(name));
  return fresh.map((name) => posix.join(posix.dirname(path), String(get(now, [name]))));
}
