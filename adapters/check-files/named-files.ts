// Follows the `verify` commands, through package scripts, Makefiles and scripts, to the files that they rely on.

import { posix } from 'node:path';
import { memoize } from 'es-toolkit';
import picomatch from 'picomatch';
import { isCode, isShellScript, isTestPath } from '../../core/evidence/test-files.ts';
import { isInstalledTool, isMakefile, isRunnerSettings, TOOLS } from './definitions.ts';
import { scriptsOf } from './manifests.ts';
import { outline, type SimpleCommand } from './shell-words.ts';
import { isOutsideSource, type Origin, rolesOfWords, soundsLikeCheck } from './word-roles.ts';

export interface BaseFiles {
  /** Of the base and of the change. */
  paths: Set<string>;
  /** As the base has them. */
  read(paths: string[]): Promise<Map<string, string>>;
}

export interface Named {
  files: Set<string>;
  /** The names of the programs that are run, and of Make's targets. */
  programs: Set<string>;
}

interface Text {
  origin: Origin;
  text: string;
  folder: string;
}

const RUNS_TESTS =
  /\b(jest|vitest|mocha|pytest|unittest|node:(test|assert)|npm (run )?test|tests?\/)|['"]assert['"/]| --test\b/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently)$/;
const LOADS = /\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|extends)['"]?\s*:\s*(\[[^\]]*\]|\S+)/g;
const IMPORTS = /(?:\brequire\(|\bfrom )['"](\.[^'"]+)/g;
const SHARED_SETTINGS = /config|base|shared|preset|rules/;
const MAX_TEXTS = 500;

export async function findNamed(commands: string[], base: BaseFiles): Promise<Named> {
  const { scripts, makefiles, settings, loaders } = await readEntryPoints(base);
  const named: Named = { files: new Set(), programs: new Set(TOOLS) };
  const queue = new Set([...commands.map((text): Text => ({ origin: 'policy', text, folder: '.' })), ...settings]);

  for (const { text, folder } of [...settings, ...loaders])
    for (const word of loadedBy(text)) for (const path of pathsOf(word, [folder], base.paths)) named.files.add(path);

  for (const current of queue) {
    const parts = outline(current.text);
    for (const part of current.origin === 'code' ? [] : parts) {
      for (const name of programsOf(part)) named.programs.add(name);
      for (const name of scriptsRunBy(part, scripts)) {
        for (const script of scripts.get(name) ?? []) queue.add(script);
        scripts.delete(name);
      }
      if (part.program === 'make') for (const makefile of makefiles) queue.add(makefile);
    }
    if (makefiles.includes(current)) for (const target of targetsOf(current.text)) named.programs.add(target);

    const { sure, run } = filesIn(current, parts, base.paths);
    const followed = [...sure, ...run].filter((path) => !named.files.has(path) && mayNameOthers(path));
    for (const path of sure) named.files.add(path);
    for (const [path, text] of await base.read(followed.slice(0, Math.max(0, MAX_TEXTS - queue.size)))) {
      if (!sure.has(path) && !RUNS_TESTS.test(text)) continue;
      named.files.add(path);
      const origin = isShellScript(path) || /^#!.*sh\b/.test(text) ? 'script' : 'code';
      queue.add({ origin, text, folder: posix.dirname(path) });
    }
  }
  return named;
}

/** The texts that a program finds by itself. */
async function readEntryPoints(
  base: BaseFiles,
): Promise<{ scripts: Map<string, Text[]> } & Record<'makefiles' | 'settings' | 'loaders', Text[]>> {
  const isEntryPoint = (path: string): boolean => isLoader(path) || isMakefile(path) || isRunnerSettings(path);
  const files = [...(await base.read([...base.paths].filter((path) => isEntryPoint(path) && !isInstalledTool(path))))];
  const textsOf = (isWanted: (path: string) => boolean, origin: Origin): Text[] =>
    files.flatMap(([path, text]) => (isWanted(path) ? { origin, text, folder: posix.dirname(path) } : []));
  const scripts = textsOf(isPackage, 'package-script').flatMap((manifest) =>
    Object.entries(scriptsOf(manifest.text)).map(([name, text]) => ({ ...manifest, name, text })),
  );
  return {
    scripts: Map.groupBy(scripts, ({ name }) => name),
    loaders: textsOf(isLoader, 'code'),
    makefiles: textsOf(isMakefile, 'script'),
    settings: textsOf(isRunnerSettings, 'code'),
  };
}

/** `run` are the other scripts that it starts, whose content decides. */
function filesIn(
  { origin, folder }: Text,
  parts: SimpleCommand[],
  paths: Set<string>,
): Record<'sure' | 'run', Set<string>> {
  const folders = [folder, '.', ...parts.flatMap((part) => foldersOf(part, folder))];
  const resolve = memoize((word: string) => pathsOf(word, folders, paths).filter((path) => !isPackage(path)));
  const sure = parts.flatMap((part) =>
    rolesOfWords(part, origin).flatMap(([word, isCheck]) => resolve(word).filter(isCheck)),
  );
  const run = origin === 'code' ? [] : parts.flatMap(({ program }) => resolve(program).filter(isOutsideSource));
  return { sure: new Set(sure), run: new Set(run) };
}

function isPackage(path: string): boolean {
  return posix.basename(path) === 'package.json';
}

/** Other settings that can name a file to load. */
function isLoader(path: string): boolean {
  return isPackage(path) || /(^|\/)(tsconfig[^/]*|eslint\.config\.\w+|\.eslintrc[^/]*)$/.test(path);
}

/** The set-up files and shared settings that settings load, wherever those are. */
function loadedBy(settings: string): string[] {
  const values = [...settings.matchAll(LOADS)].flatMap(
    ([, value = '']) => value.match(/(?<=['"])[^'",\s]+(?=['"])/g) ?? [],
  );
  const imports = [...settings.matchAll(IMPORTS)]
    .map(([, path = '']) => path)
    .filter((path) => SHARED_SETTINGS.test(path));
  return [...values, ...imports].map((word) => word.replace('<rootDir>/', ''));
}

/** A test in one of the usual places is known already, and what it names is mostly source. */
function mayNameOthers(path: string): boolean {
  return isShellScript(path) || !posix.extname(path) || (isCode(path) && !isTestPath(path));
}

/** Those that are looked up by name. A Python module is listed as its file. */
function programsOf({ program, launchers }: SimpleCommand): string[] {
  const isModule = launchers.at(-1)?.startsWith('python');
  return /^[\w-]+$/.test(program) ? [...launchers, isModule ? `${program}.py` : program] : launchers;
}

function foldersOf({ program, args }: SimpleCommand, from: string): string[] {
  const given =
    program === 'cd' ? args : args.filter((_, index) => /^(-C|--prefix|--cwd)$/.test(args[index - 1] ?? ''));
  return given.map((folder) => posix.join(from, folder));
}

function pathsOf(word: string, folders: string[], paths: Set<string>): string[] {
  // Such as "$root/check.sh" and "<rootDir>/setup.js".
  const relative = word.replace(/^(\$\w+|_)?\/|[,\]]+$/g, '');
  if (!/\w/.test(relative) || relative.startsWith('-')) return [];
  return [...new Set(folders)].flatMap((folder) => {
    const path = posix.join(folder, relative).replace(/\/$/, '');
    const file = ['', '.js', '.mjs', '.cjs', '.ts', '.py'].map((end) => path + end).find((each) => paths.has(each));
    if (file || !soundsLikeCheck(relative) || !/[*/]|s$/.test(relative)) return file ?? [];
    const matches = picomatch([path, `${path}/**`]);
    return [...paths].filter((each) => matches(each));
  });
}

function scriptsRunBy({ program, args }: SimpleCommand, scripts: Map<string, unknown>): string[] {
  if (!PACKAGE_MANAGER.test(program) && !args.includes('--run')) return [];
  const wanted = args.map((word) => word.replace(/^npm:/, '').replace(/^t$/, 'test'));
  const names = wanted.flatMap((word) => {
    const matches = word.includes('*') && picomatch(word);
    return matches ? [...scripts.keys()].filter((name) => matches(name)) : word;
  });
  return names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
}

function targetsOf(makefile: string): string[] {
  return [...makefile.matchAll(/^([\w -]+):(?!=)/gm)].flatMap(([, targets = '']) => targets.split(' '));
}
