const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|__tests__)\//;
const FIXTURE = /(^|\/)(testdata|fixtures|__(mocks|fixtures|snapshots)__)\/|\.(snap|snapshot|ambr|golden)$/;
const TEST_NAME = /(^|[/._-])(test|spec)s?(-d)?\.\w+$|(^|\/)test[_-][^/]+$|Tests?\.\w+$|\.bats$/;
const CODE = /\.([cm]?[jt]sx?|py|sh|bash|bats|rb|go|rs|java|kt|php|cs|c|cc|cpp|exs|swift)$/;

/** A test, or a helper, fixture or snapshot of one. */
export function isTestPath(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path) || isFixture(path);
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
