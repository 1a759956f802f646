const MAX_PATH = 500;

export type CommentCommand =
  | { name: 'stop' | 'retry'; node?: string }
  | { name: 'tell'; text: string; node?: string }
  | { name: 'allow'; path: string }
  | { name: 'approve'; subject: string }
  | { name: 'outcome'; text: string }
  | { name: 'unknown' };

/** A command counts only at the very start of a comment, so that quoting one does nothing. */
export function parseCommand(body: string): CommentCommand | undefined {
  const match = /^\/control(?:\s+(\S+)\s*(?:--node[ =]+(\S+)\s*)?(.*))?$/is.exec(body.trim());
  if (!match) return undefined;
  const [, word = '', node, rest = ''] = match;
  const name = word.toLowerCase();
  const address = node && { node: unquoted(node).toLowerCase() };
  const subject = unquoted((rest.split('\n')[0] ?? '').trim());
  if (name === 'stop') return { name, ...address };
  if (name === 'tell' && rest) return { name, text: rest, ...address };
  if (address) return { name: 'unknown' };
  if (name === 'retry') return { name };
  if (name === 'outcome') return { name, text: rest };
  if (name === 'allow' && subject && subject.length <= MAX_PATH) return { name, path: subject };
  if (name === 'approve' && /^[\w-]{1,64}$/.test(subject)) return { name, subject: subject.toLowerCase() };
  return { name: 'unknown' };
}

function unquoted(text: string): string {
  return text.replace(/^`(.*)`$/, '$1');
}
