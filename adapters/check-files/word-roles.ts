// Whether a file that a command names is part of the check, or is what the check is about.

import { posix } from 'node:path';
import { isInSourceFolder } from '../../core/evidence/test-files.ts';
import { TEST_RUNNER } from './definitions.ts';
import type { SimpleCommand } from './shell-words.ts';

/** Where a command stands. The further that is from the policy, the more of what it names is source. */
export type Origin = 'policy' | 'package-script' | 'script' | 'code';

export type IsCheck = (path: string) => boolean;

const CHECK_WORD =
  /(^|[^a-z])((run|unit|self)?test|spec|(run)?check|verify|lint|assert|expect|golden|case|ci|smoke|setup|teardown)(s|ed|er|ions?)?([^a-z]|$)/;
const FILE_TOOL = /^(test|\[+|[ef]?grep|rg|cat|head|tail|wc|ls|find|sed|awk|jq|git|touch|rm|cp|mv|echo)$/;
const SOURCE_TOOL =
  /^(tsc|biome|prettier|ruff|black|flake8|mypy|pyright|py_compile|shellcheck|\w*lint|go|gofmt|g?cc|[gc]\+\+|clang|rustc|javac)$/;
/** What it loads is a schema more often than a test. */
const DATABASE_CLIENT = /^(psql|mysql|mariadb|sqlite3|mongosh|redis-cli)$/;
const EXPECTED_OUTPUT = /expected|golden/i;
const CHECKS_SYNTAX = /^(--check|-n)$/;
const NAMES_SETTINGS =
  /^(--(config\S*|rcfile|rulesdir|ignore-path|require|import|loader|env-file|(test-)?reporter)|-[crf])$/;

export function soundsLikeCheck(path: string): boolean {
  return CHECK_WORD.test(path.replace(/[A-Z][a-z]/g, '-$&').toLowerCase());
}

export const isOutsideSource: IsCheck = (path) => !isInSourceFolder(path);

const byName: IsCheck = (path) => soundsLikeCheck(path) && isOutsideSource(path);
const unlessSource: IsCheck = (path) => soundsLikeCheck(path) || isOutsideSource(path);
const byNameOrInBin: IsCheck = (path) => byName(path.replace(/^bin\//, ''));

/** Each word of the command, with the test for a file that it names. */
export function rolesOfWords({ program, args: given, isObserved }: SimpleCommand, origin: Origin): [string, IsCheck][] {
  const args = given.flatMap((word) => word.split('='));
  if (origin === 'code') return [program, ...args].map((word) => [word, byName]);

  const isDirect = origin !== 'script' && !isObserved;
  const takesTests = TEST_RUNNER.test(posix.basename(program)) || args.includes('--test');
  const readsSource = !takesTests && (SOURCE_TOOL.test(program) || args.some((word) => CHECKS_SYNTAX.test(word)));
  const takesChecks = /^(diff|cmp)$/.test(program) || (isDirect && (takesTests || origin === 'policy'));

  function roleOf(word: string, before = ''): IsCheck {
    if (FILE_TOOL.test(program)) return (path) => EXPECTED_OUTPUT.test(path);
    if (DATABASE_CLIENT.test(program)) return byName;
    if (isDirect && NAMES_SETTINGS.test(before)) return unlessSource;
    if (readsSource) return (path) => /test[^/]*\.(c|cc|cpp)$/.test(path) && byName(path);
    // A folder or a pattern can hold the source too.
    return (path) => (takesChecks && path.endsWith(posix.basename(word)) ? isOutsideSource(path) : byName(path));
  }
  const operands = args.map((word, index): [string, IsCheck] => [word, roleOf(word, args[index - 1])]);
  return [[program, isDirect ? unlessSource : byNameOrInBin], ...operands];
}
