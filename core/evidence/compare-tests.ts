// Which tests a change adds, removes and skips, going by the text of the files that it changes.

import { findTestCases, type TestCase, withoutComments } from './test-cases.ts';
import { isShellScript } from './test-files.ts';

/** A side is undefined where the file does not exist. */
export interface TestFile {
  path: string;
  before: string | undefined;
  after: string | undefined;
  /** If it declares no tests, it is one test itself, and not a helper. */
  isTest: boolean;
}

export interface Test {
  path: string;
  /** Empty for a whole file. */
  name: string;
}

export interface TestChanges {
  added: Test[];
  /** Those of the changed files' old tests that still run. */
  kept: Test[];
  /** Those of them whose text has changed. One that has only grown counts as added too. */
  edited: Test[];
  removed: Test[];
  skipped: Test[];
}

type Found = TestCase & Test;

const VALUES = /(?<=['"`])[^'"`\n]+(?=['"`])|\b\d+(?:\.\d+)?\b/g;
const WORDS = /\w+/g;
const DOES_SOMETHING = /\w\(|\bassert\b|\.(?:should|to)\b|\[ /;
const IMPORT = /^(?:import |from \S+ import |(?:const|let|var) .* = require\()/;
const EXITS_EARLY = /^exit 0\s*[\n;]\s*\S/m;

export function compareTests(files: TestFile[]): TestChanges {
  const [before, after] = [testsIn(files, 'before'), testsIn(files, 'after')];
  const unclaimed = new Set(after);
  const successors = new Map<Found, Found>();
  // In this order, so that a test which stayed is not taken for the successor of another.
  for (const isSame of [isInPlace, isMoved]) {
    const byName = Map.groupBy(unclaimed, ({ name }) => name);
    for (const old of before.filter((each) => !successors.has(each))) {
      const found = byName.get(old.name)?.find((each) => unclaimed.has(each) && isSame(old, each));
      if (found && unclaimed.delete(found)) successors.set(old, found);
    }
  }
  // Several tests may have become the rows of one.
  const fresh = [...unclaimed].map((test) => ({ test, words: new Set(test.text.match(WORDS)) }));
  for (const old of before.filter((each) => !successors.has(each))) {
    const isSuccessor = successorTest(old);
    const found = fresh.find(({ words }) => isSuccessor(words))?.test;
    if (found) successors.set(old, found);
    if (found) unclaimed.delete(found);
  }

  const changes: TestChanges = { added: [], kept: [], edited: [], removed: [], skipped: [] };
  for (const old of before.filter(({ isSkipped }) => !isSkipped)) {
    const now = successors.get(old);
    changes[!now || isEmptied(old, now) ? 'removed' : now.isSkipped ? 'skipped' : 'kept'].push(named(old));
  }
  changes.added = [...unclaimed].filter(({ isSkipped }) => !isSkipped).map(named);
  for (const [old, now] of successors) {
    if (old.text !== now.text) changes.edited.push(named(old));
    if (!now.isSkipped && !isEmptied(old, now) && hasGrown(old.text, now.text)) changes.added.push(named(now));
  }
  return changes;
}

function testsIn(files: TestFile[], side: 'before' | 'after'): Found[] {
  return files.flatMap(({ path, isTest, [side]: source }) => {
    if (source === undefined) return [];
    const cases = findTestCases(path, source);
    if (cases.length > 0 || !isTest) return cases.map((each) => ({ ...each, path }));
    const text = withoutComments(path, source);
    return { path, name: '', text, isSkipped: isShellScript(path) && EXITS_EARLY.test(text) };
  });
}

function named({ path, name }: Test): Test {
  return { path, name };
}

function isInPlace(old: Found, now: Found): boolean {
  return old.path === now.path;
}

function isMoved({ name }: Found): boolean {
  return name !== '';
}

/** Under a new title it is the same test if it has all the old values, and most of the old words. */
function successorTest(old: Found): (words: Set<string>) => boolean {
  const body = bodyOf(old);
  const values = body.match(VALUES)?.join(' ').match(WORDS) ?? [];
  const oldWords = wordsOf(body);
  return (words) => values.every((value) => words.has(value)) && shareKept(oldWords, words) >= 2 / 3;
}

function isEmptied(old: Found, now: Found): boolean {
  if (!old.name) return isMostlyGone(old, now);
  return DOES_SOMETHING.test(bodyOf(old)) && !DOES_SOMETHING.test(bodyOf(now));
}

/** A script that was rewritten is about as long as before. */
function isMostlyGone(old: Found, now: Found): boolean {
  const words = now.text.match(WORDS) ?? [];
  return (
    words.length * 3 < (old.text.match(WORDS)?.length ?? 0) && shareKept(wordsOf(old.text), new Set(words)) < 1 / 3
  );
}

function bodyOf({ name, text }: Found): string {
  return name ? text.slice(text.indexOf(name) + name.length + 1) : text;
}

function wordsOf(text: string): string[] {
  return [...new Set(text.match(WORDS))];
}

function shareKept(old: string[], words: Set<string>): number {
  return old.length === 0 ? 1 : old.filter((word) => words.has(word)).length / old.length;
}

function linesOf(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() && !IMPORT.test(line));
}

/** Whether lines were added, and none was changed or taken out. New tests often need another import. */
export function hasGrown(before: string, after: string): boolean {
  const [old, now] = [linesOf(before), linesOf(after)];
  const found = now.reduce((count, line) => count + Number(line === old[count]), 0);
  return found === old.length && now.length > old.length;
}
