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

/** Whether most of what the base's output says of its failure is in the change's output too. */
export function isSameFailure(onBase: string, onChange: string): boolean {
  const [before, after] = [linesOf(onBase), new Set(linesOf(onChange))];
  const telling = before.filter((line) => ABOUT_FAILURE.test(line));
  const compared = telling.length > 0 ? telling : before;
  if (compared.length === 0) return after.size === 0;
  return compared.filter((line) => after.has(line)).length * 2 > compared.length;
}

function linesOf(output: string): string[] {
  const steady = VARYING.reduce((text, pattern) => text.replace(pattern, ''), output);
  return [...new Set(steady.split('\n').map((line) => line.replace(/\(\)/g, '').replace(/\s+/g, ' ').trim()))].filter(
    Boolean,
  );
}
