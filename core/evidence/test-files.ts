const TEST_FOLDER =
  /(^|\/)(((unit|integration|e2e|functional|acceptance|system)[-_]?)?tests?|e2e|__tests__)\/|(^|\/)test[-_]?(utils?|helpers?|support)[/.]/i;
const SPEC_FOLDER = /(^|\/)specs?\//;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|bin|cmd|pkg)\//;
const FIXTURE = /(^|\/)(testdata|fixtures|__(mocks|fixtures|snapshots)__)\/|\.(snap|snapshot|ambr|golden)$/;
const TEST_NAME = /(\.(test|spec|e2e|cy|test-d)|_(test|spec)|(^|\/)(tests?|test_[^/]+))\.\w+$|\.bats$/;
/** Source has such names too, as `abTest.js` and `test-cases.ts`. */
const POSSIBLE_TEST_NAME = /(^|[/._-])(test|spec)s?\.\w+$|(^|\/)test-[^/]+$|Tests?\.\w+$/;
const CODE = /\.([cm]?[jt]sx?|py|sh|bash|bats|rb|go|rs|java|kt|php|cs|c|cc|cpp|exs|swift)$/;

/** A test, or a helper, fixture or snapshot of one. */
export function isTestPath(path: string): boolean {
  const isSpec = SPEC_FOLDER.test(path) && !isInSourceFolder(path);
  return TEST_FOLDER.test(path) || isSpec || (TEST_NAME.test(path) && isCode(path)) || isFixture(path);
}

/** It is a test if it declares any. */
export function mayBeTest(path: string): boolean {
  return isCode(path) && (POSSIBLE_TEST_NAME.test(path) || SPEC_FOLDER.test(path));
}

/** For where a file's text is not at hand. */
export function looksLikeTest(path: string): boolean {
  return isTestPath(path) || mayBeTest(path);
}

export function isInSourceFolder(path: string): boolean {
  return SOURCE_FOLDER.test(path);
}

export function isFixture(path: string): boolean {
  return FIXTURE.test(path);
}

export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** A file that is a test itself, where another in its folder may only be a helper. */
export function isNamedAsTest(path: string): boolean {
  return isCode(path) && !isFixture(path) && (TEST_NAME.test(path) || isShellScript(path));
}

export function isShellScript(path: string): boolean {
  return /\.(ba)?sh$/.test(path);
}
