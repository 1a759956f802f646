/** How TAP, Node, Jest, Vitest, Mocha, pytest, unittest, Go, Rust and RSpec name a test that failed. */
export const NAMES_A_TEST =
  /^(?:not ok |[✕✖✗×●] (?!failing tests)|FAIL(?:ED|:)? |ERROR:? |--- FAIL|\d+\) |test .* FAILED$|rspec )/;
const ABOUT_FAILURE = /fail|error|not ok|assert|expect|received|panic|exception|[✕✖✗×●]/i;

/** What differs between two runs of one test: times, addresses, temporary names, and the count of the others. */
const VARYING = [
  /\d+(?:\.\d+)? ?(?:ms|µs|s|secs?|seconds?|m|min)\b/g,
  /\d{4}-\d\d-\d\dT?[\d:_.]*Z?|\d\d:\d\d:\d\d(?:\.\d+)?/g,
  /\b(?:0x[0-9a-f]+|[0-9a-f]{7,}|\d{4,})\b/gi,
  /\/tmp\/\S+/g,
  /\d+ (?:passed|passing|total|skipped|warnings?)\b/g,
  /(?<=not ok )\d+|:\d+(?::\d+)?/g,
];

/** Whether most of what the change's output says of its failure is in the base's output too. */
export function isSameFailure(onBase: string, onChange: string): boolean {
  const [before, after] = [new Set(linesOf(onBase)), linesOf(onChange)];
  // The tests' names first: a runner says much the same around any failure.
  const telling = [NAMES_A_TEST, ABOUT_FAILURE].map((pattern) => after.filter((line) => pattern.test(line)));
  const compared = telling.find((lines) => lines.length > 0) ?? after;
  if (compared.length === 0) return before.size === 0;
  return compared.filter((line) => before.has(line)).length * 2 > compared.length;
}

function linesOf(output: string): string[] {
  const steady = VARYING.reduce((text, pattern) => text.replace(pattern, ''), output);
  const lines = steady.split('\n').map((line) => line.replace(/\(\)/g, '').replace(/\s+/g, ' ').trim());
  return [...new Set(lines)].filter(Boolean);
}
