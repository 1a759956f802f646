// Other people's text, made harmless with nothing invisible. GitHub looks for mentions in the rendered page, so no
// escape stops one. Only code does.

import { withoutInvisible } from '../invisible.ts';
import { printable } from './text.ts';

const TRIGGER = {
  mention: /(?<![a-z\d])@(?=\w)/,
  /** Control's own, or another bot's, which may take one from the start of any line. */
  command: /(?<![\w./])\/(?=control\b)|(?<=^[ \t]{0,20})\/(?=[a-z])/,
  reference: /#(?=\d)|\bGH-(?=\d)/,
};
const REST_OF_WORD = /(?:[\w@#/-]|\.(?=\w))*/;

function wordsWith(...starts: RegExp[]): RegExp {
  return new RegExp(`(?:${starts.map(({ source }) => source).join('|')})${REST_OF_WORD.source}`, 'gim');
}

/** Mentions and commands. */
export const ADDRESSING = wordsWith(TRIGGER.mention, TRIGGER.command);
export const REFERENCES = wordsWith(TRIGGER.reference);
export const ISSUE_PATH = /\/(?:issues|pull)\/\d/i;
export const CLOSING_KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?:\s*:\s*|\s+)/i;

const ANY_TRIGGER = wordsWith(...Object.values(TRIGGER), /(?<![\w./-])[\w.-]{1,40}\/[\w.-]{1,100}#(?=\d)/);
const ADDRESS_OR_TRIGGER = new RegExp(`((?:https?://|www\\.)\\S+|${ANY_TRIGGER.source})`, 'gim');
const CLOSING = new RegExp(
  String.raw`(${CLOSING_KEYWORD.source})((?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://\S+?/(?:issues|pull)/\d+)`,
  'gi',
);

export function visible(text: string): string {
  return withoutInvisible(printable(text));
}

/**
 * For a title, a description or a commit message. Each can become a commit's message, in which code is no protection:
 * it would close an Issue, skip CI or sign for someone.
 */
export function withoutOrders(text: string): string {
  return text
    .replace(CLOSING, '$1($2)')
    .replace(/\[(skip[ _-]\w+|\w+[ _-]skip|no ci)(\\?\])/gi, '[“$1”$2')
    .replace(/\b(skip-checks|signed-off-by|co-authored-by|on-behalf-of)(?=\s*:)/gi, '“$1”');
}

/** For text that is not Markdown: a title or a commit message. */
export function defuse(text: string): string {
  const parts = withoutOrders(visible(text)).split(/(`[^`\n]*`)/);
  return parts
    .map((part, index) => (index % 2 === 1 ? part : part.replaceAll('`', "'").replace(ADDRESSING, '`$&`')))
    .join('')
    .replaceAll('<!--', '<! --');
}

/** Shows someone else's text in Markdown as the characters that they wrote. */
export function plain(text: string): string {
  const parts = visible(text).split(ADDRESS_OR_TRIGGER);
  return parts
    .map((part, index) => (index % 2 === 1 && !isPlainAddress(part) ? codeSpan(part) : escaped(part)))
    .join('');
}

function isPlainAddress(word: string): boolean {
  return /^(https?:|www\.)[\w./:?=%+,;!()-]+$/i.test(word) && !ISSUE_PATH.test(word) && !/GH-\d/i.test(word);
}

function escaped(text: string): string {
  return text
    .replace(/[\\`*[\]|~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g, '\\$&')
    .replace(/^([ \t]*)([#=]|-(?=-))/gm, '$1\\$2')
    .replace(/&(?=#?\w+;)/g, '&amp;')
    .replace(/</g, '&lt;');
}

/** As `plain`, for Control's own sentences. A command that they suggest is shown whole, to be copied. */
export function withCommands(text: string): string {
  const parts = text.split(/(?<=\s)(\/control (?:approve [\w-]+|outcome(?: revise)?|retry|tell))\b(?![@#/])/);
  return parts.map((part, index) => (index % 2 === 1 ? `\`${part}\`` : plain(part))).join('');
}

export function quote(text: string): string {
  return quoteMarkdown(plain(text.trim()));
}

/** For Markdown that is harmless already. */
export function quoteMarkdown(markdown: string): string {
  return markdown.replace(/^/gm, '> ');
}

/** Control looks for its markers in the source. And GitHub's parser miscounts a very long run of backticks. */
export function asCode(text: string): string {
  return visible(text)
    .replace(/(<!--\s*)(agent-control):/gi, '$1“$2”:')
    .replace(/`{40}(?=`)/g, '$& ');
}

export function codeSpan(text: string): string {
  const line = asCode(text).replace(/\s+/g, ' ');
  const ticks = '`'.repeat(longestBacktickRun(line) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

export function codeBlock(text: string, language = 'text'): string {
  const body = asCode(text).trimEnd();
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(body) + 1));
  return withoutLeadingSlash(`${fence}${language}\n${body}\n${fence}`);
}

/** Some bots take a command from any line of the source. Indenting a fenced block changes nothing that it shows. */
export function withoutLeadingSlash(block: string): string {
  return /^\/[a-z]/im.test(block) ? block.replace(/^/gm, ' ') : block;
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
