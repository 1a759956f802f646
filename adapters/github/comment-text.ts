import { parseCommand } from '../../core/commands.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';

/** A comment or a review as GitHub shows it. Empty when it shows nothing. */
export async function shownComment(markdown: MarkdownFilter, body: string): Promise<string> {
  const shown = await markdown.shownOrStart(body);
  if (!shown.trim()) return '';
  // Taking out a hidden part must not make a command, least of all of one that Control has defused.
  return parseCommand(shown) && !parseCommand(body) ? `\\${shown.trimStart()}` : shown;
}
