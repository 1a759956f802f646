/** Why a pattern cannot stand for paths of the repository, or undefined. */
export function patternProblem(pattern: string): string | undefined {
  const parts = pattern.split(/[/{},]/);
  if (/^([/~]|[a-z]:)|\\/i.test(pattern) || parts.includes('..')) return 'leaves the repository';
  if (parts.some((part) => part.toLowerCase() === '.git')) return "is inside git's own folder";
  // To the matcher, these can make one pattern stand for paths anywhere.
  if (/[|()]/.test(pattern)) return 'has "|", "(" or ")"; put "?" in its place';
  return pattern.startsWith('!') ? 'is a negation, which is not supported' : undefined;
}

function segmentsOf(pattern: string): string[] {
  const segments = pattern.toLowerCase().split('/');
  return segments.filter((segment) => segment !== '' && segment !== '.');
}

/** Whether some path may match both. In doubt it says yes, which costs only time. A folder stands for all in it. */
export function mayOverlap(a: string, b: string): boolean {
  const [left, right] = [segmentsOf(a), segmentsOf(b)];
  for (const [index, one] of left.slice(0, right.length).entries()) {
    const other = right[index] ?? '';
    // Anything but plain letters, `*` and `?` may reach across folders.
    if ([one, other].some((segment) => /\*\*|[^\w .*?-]/.test(segment))) return true;
    if (!segmentsMayMatch(one, other)) return false;
  }
  return true;
}

function segmentsMayMatch(a: string, b: string): boolean {
  const [left, right] = [a.split(/[*?]/), b.split(/[*?]/)];
  if (left.length === 1 && right.length === 1) return a === b;
  const [leftStart = '', leftEnd = '', rightStart = '', rightEnd = ''] = [left[0], left.at(-1), right[0], right.at(-1)];
  return (
    (leftStart.startsWith(rightStart) || rightStart.startsWith(leftStart)) &&
    (leftEnd.endsWith(rightEnd) || rightEnd.endsWith(leftEnd))
  );
}

/** Whether `inner` surely matches nothing that `outer` does not. */
export function covers(outer: string, inner: string): boolean {
  const folder = (pattern: string): string => `${pattern.replace(/^\.\/|(^|\/)\*\*$|\/+$/g, '')}/`;
  return folder(outer) === '/' || folder(inner).startsWith(folder(outer));
}

/** A path of `mine` that is the same file as one of `theirs`, or a file where the other has a folder. */
export function findClash(mine: string[], theirs: string[]): string | undefined {
  const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  const files = new Set(theirs.map((path) => path.toLowerCase()));
  const folders = new Set([...files].flatMap(foldersOf));
  return mine.find((written) => {
    const path = written.toLowerCase();
    return files.has(path) || folders.has(path) || foldersOf(path).some((folder) => files.has(folder));
  });
}
