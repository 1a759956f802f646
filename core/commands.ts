import { MAX_PATH_LENGTH } from './messages.ts';

export type CommentCommand =
  | { name: 'stop' | 'retry'; node?: string }
  | { name: 'tell'; text: string; node?: string }
  | { name: 'allow'; path: string }
  | { name: 'approve'; subject: string }
  | { name: 'outcome'; text: string }
  | { name: 'unknown' };

/** A command counts only at the very start of a comment, so that quoting one does nothing. */
export function parseCommand(body: string): CommentCommand | undefined {
  // Copied from a comment's source, it is in backticks.
  const text = body.trim().replace(/^`([^`\n]+)`\.?$/, '$1');
  const match = /^\/control(?:\s+(\S+)\s*(?:--node[ =]+(\S+)\s*)?(.*))?$/is.exec(text);
  if (!match) return undefined;
  const [, word = '', node, rest = ''] = match;
  // A sentence's full stop is easily copied along.
  const name = word.toLowerCase().replace(/[.,]$/, '');
  const address = node && { node: unquoted(node).toLowerCase() };
  const subject = unquoted((rest.split('\n')[0] ?? '').trim());
  if (name === 'stop') return { name, ...address };
  if (name === 'tell' && rest) return { name, text: rest, ...address };
  if (address) return { name: 'unknown' };
  if (name === 'retry') return { name };
  if (name === 'outcome') return { name, text: rest };
  if (name === 'allow' && subject && subject.length <= MAX_PATH_LENGTH) return { name, path: subject };
  if (name === 'approve' && /^[\w-]{1,64}\.?$/.test(subject))
    return { name, subject: subject.toLowerCase().replace('.', '') };
  return { name: 'unknown' };
}

/** Whether a line outside code looks meant as a command, and is none. */
export function hasMisplacedCommand(body: string): boolean {
  return !parseCommand(body) && /^ {0,3}\/control:? +[a-z]/im.test(body.replace(/^(```|~~~)[\s\S]*?^\1/gm, ''));
}

/** Whether a comment is a command or looks meant as one. Release 0.1.0 showed commands with a word joiner in them. */
export function mayBeCommand(body: string): boolean {
  const text = body.replaceAll('\u2060', '');
  return parseCommand(text) !== undefined || hasMisplacedCommand(text);
}

function unquoted(text: string): string {
  return text.replace(/^`(.*)`$/, '$1');
}
