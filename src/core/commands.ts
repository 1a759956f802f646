const MAX_PATH = 500;

export type Command =
  { name: 'stop' | 'retry' } | { name: 'tell'; text: string } | { name: 'allow'; path: string } | { name: 'unknown' };

/** A command counts only at the very start of a comment, so that quoting one does nothing. */
export function parseCommand(body: string): Command | undefined {
  const match = /^\/control(?:\s+(\S+)\s*(.*))?$/is.exec(body.trim());
  if (!match) return undefined;
  const [, word = '', rest = ''] = match;
  const name = word.toLowerCase();
  const path = (rest.split('\n')[0] ?? '').trim().replace(/^`(.*)`$/, '$1');
  if (name === 'stop' || name === 'retry') return { name };
  if (name === 'tell' && rest) return { name, text: rest };
  if (name === 'allow' && path && path.length <= MAX_PATH) return { name, path };
  return { name: 'unknown' };
}
