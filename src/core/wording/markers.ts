// Markers are stored in users' comments: later releases must keep finding them.

const PREFIX = '<!-- agent-control:';

export const STATUS_MARKER = `${PREFIX}status -->`;

export function questionMarker(result: number): string {
  return `${PREFIX}question ${result} -->`;
}

/** Such a comment never steers a run, whoever's login it appears under. */
export function hasMarker(body: string): boolean {
  return body.trimStart().startsWith(PREFIX);
}
