// Follows the `verify` commands, through package scripts, Makefiles and scripts, to the files that they rely on.

import { posix } from 'node:path';
import picomatch from 'picomatch';
import { isMakefile, isRunnerSettings, TEST_RUNNER, TOOLS } from './definitions.ts';
import { scriptsOf } from './manifests.ts';
import { outline, type SimpleCommand } from './shell-words.ts';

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

/** The further from the policy a text is, the more of what it names is the source that it checks. */
interface Text {
  kind: 'policy' | 'package-script' | 'script' | 'code';
  text: string;
  folder: string;
}

const SOURCE_FOLDER = /(^|\/)(src|lib|app|bin|cmd|pkg)\//;
const CHECK_WORD =
  /(^|[^a-z])(test|spec|check|verify|lint|assert|expect|golden|case|ci|smoke|setup|teardown)(s|ed|er|ions?)?([^a-z]|$)/;
const RUNS_TESTS =
  /\b(jest|vitest|mocha|pytest|unittest|node:(test|assert)|npm (run )?test|tests?\/)|['"]assert['"/]| --test\b/;
/** Their operands are the source that they check. */
const READS_SOURCE =
  /^(test|\[+|[ef]?grep|rg|cat|head|tail|wc|ls|find|sed|awk|jq|git|touch|rm|cp|mv|echo|tsc|biome|prettier|ruff|black|flake8|mypy|pyright|py_compile|shellcheck|\w*lint|go|gofmt|g?cc|[gc]\+\+|clang|rustc|javac)$/;
const CHECKS_SYNTAX = /^(--check|-n)$/;
const NAMES_SETTINGS =
  /^(--(config\S*|rcfile|rulesdir|ignore-path|require|import|loader|env-file|(test-)?reporter)|-[crf])$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently)$/;
const MAX_TEXTS = 500;

export async function findNamed(commands: string[], base: BaseFiles): Promise<Named> {
  const all = [...base.paths].filter((path) => !path.includes('node_modules/'));
  const [manifests, makefiles] = [all.filter(isPackage), all.filter(isMakefile)];
  const settings = all.filter(isRunnerSettings);
  const contents = await base.read([...manifests, ...makefiles, ...settings]);
  const textOf = (kind: Text['kind'], path: string, text = contents.get(path) ?? ''): Text => {
    return { kind, text, folder: posix.dirname(path) };
  };
  const scripts = manifests.flatMap((path) =>
    Object.entries(scriptsOf(contents.get(path))).map(([name, text]) => ({
      name,
      ...textOf('package-script', path, text),
    })),
  );

  const named: Named = { files: new Set(), programs: new Set(TOOLS) };
  const recipes = makefiles.map((path) => textOf('script', path));
  const queue = new Set<Text>(commands.map((text) => ({ kind: 'policy', text, folder: '.' })));
  for (const path of settings) queue.add(textOf('code', path));

  for (const current of queue) {
    const parts = outline(current.text);
    const folders = [current.folder, '.', ...parts.flatMap((part) => foldersOf(part, current.folder))];
    const [sure, possible] = [new Set<string>(), new Set<string>()];
    for (const part of parts) {
      for (const [word, isSure] of wordsOf(part, current.kind))
        for (const path of resolve(word, folders, base.paths)) (isSure(path) ? sure : possible).add(path);
      if (current.kind === 'code') continue;
      for (const name of [part.program, ...part.launchers]) named.programs.add(name);
      for (const script of scripts) if (runsScript(part, script.name)) queue.add(script);
      if (part.program === 'make') for (const recipe of recipes) queue.add(recipe);
    }
    if (recipes.includes(current)) for (const target of targetsOf(current.text)) named.programs.add(target);

    const fresh = [...sure, ...possible].filter((path) => !named.files.has(path) && !isPackage(path));
    const read = await base.read(fresh.filter((path) => sure.has(path) || mayRunTests(path, parts)));
    for (const path of fresh.filter((each) => sure.has(each) || RUNS_TESTS.test(read.get(each) ?? ''))) {
      named.files.add(path);
      const text = read.get(path) ?? '';
      const kind = /\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text) ? 'script' : 'code';
      if (queue.size < MAX_TEXTS) queue.add(textOf(kind, path, text));
    }
  }
  return named;
}

function isPackage(path: string): boolean {
  return posix.basename(path) === 'package.json';
}

function soundsLikeCheck(path: string): boolean {
  return CHECK_WORD.test(path.replace(/[A-Z][a-z]/g, '-$&').toLowerCase());
}

function mayRunTests(path: string, parts: SimpleCommand[]): boolean {
  return !SOURCE_FOLDER.test(path) && parts.some(({ program }) => program.endsWith(posix.basename(path)));
}

/** Each word, with what decides whether a file that it names is part of the check. */
function wordsOf(part: SimpleCommand, kind: Text['kind']): [string, (path: string) => boolean][] {
  const { program, isObserved } = part;
  const args = part.args.flatMap((word) => word.split('='));
  const isDirect = (kind === 'policy' || kind === 'package-script') && !isObserved;
  const outsideSource = (path: string): boolean => !SOURCE_FOLDER.test(path);
  const byName = (path: string): boolean => outsideSource(path) && soundsLikeCheck(path);
  const ifRun = (path: string): boolean =>
    (isDirect && outsideSource(path)) ||
    (kind !== 'code' && path.startsWith('bin/') ? soundsLikeCheck(path) : byName(path)) ||
    (isDirect && soundsLikeCheck(path));
  const readsSource = READS_SOURCE.test(program) || args.some((word) => CHECKS_SYNTAX.test(word));
  const isRunner = TEST_RUNNER.test(posix.basename(program)) || args.includes('--test');
  const takesChecks = /^(diff|cmp)$/.test(program) || (isDirect && (isRunner || (kind === 'policy' && !readsSource)));

  const operands = args.map((word, index): [string, (path: string) => boolean] => {
    if (isDirect && NAMES_SETTINGS.test(args[index - 1] ?? '') && !/^(test|\[|rm|cp|grep)/.test(program))
      return [word, ifRun];
    if (readsSource && kind !== 'code') return [word, () => false];
    // A folder or a pattern can hold the source too.
    return [word, (path) => (takesChecks && path.endsWith(posix.basename(word)) ? outsideSource(path) : byName(path))];
  });
  return [[program, ifRun], ...operands];
}

function foldersOf({ program, args }: SimpleCommand, from: string): string[] {
  const given =
    program === 'cd' ? args : args.filter((_, index) => /^(-C|--prefix|--cwd)$/.test(args[index - 1] ?? ''));
  return given.map((folder) => posix.join(from, folder));
}

function resolve(word: string, folders: string[], paths: Set<string>): string[] {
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

function runsScript({ program, args }: SimpleCommand, name: string): boolean {
  if (!PACKAGE_MANAGER.test(program) && !args.includes('--run')) return false;
  const wanted = args.map((word) => word.replace(/^npm:/, '').replace(/^t$/, 'test'));
  const names = [name, name.replace(/^(pre|post)/, '')];
  return wanted.some((word) => word && names.some((each) => picomatch.isMatch(each, word)));
}

function targetsOf(makefile: string): string[] {
  return [...makefile.matchAll(/^([\w -]+):(?!=)/gm)].flatMap(([, targets = '']) => targets.split(' '));
}
