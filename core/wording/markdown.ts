import { printable } from './text.ts';

export const WORD_JOINER = '\u2060';

/** The start of everything that GitHub, or Control itself, would act on. */
const TRIGGERS = new RegExp(
  [
    /@(?=\w)/, // a mention
    /#(?=\d)|GH-(?=\d)|\/(?:issues|pull)\/(?=\d)/, // a reference, which a closing keyword needs
    /<(?=!--)/, // a marker
    /(?<![\w.])\/(?=control\s)/, // a command
    /\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])|skip-(?=checks:)/, // an order to skip CI
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'gi',
);

/** Looks the same, but does nothing in a title, a commit message or a comment. */
export function defuse(text: string): string {
  return printable(text).replace(TRIGGERS, `$&${WORD_JOINER}`);
}

/** Shows someone else's text in Markdown as the characters that they wrote. */
export function plain(text: string): string {
  return defuse(text)
    .replace(/[\\`*[\]|~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g, '\\$&')
    .replace(/^([ \t]*)([#=]|-(?=-))/gm, '$1\\$2')
    .replace(/&(?=#?\u2060?\w+;)/g, '&amp;')
    .replace(/</g, '&lt;');
}

/** As `plain`, for Control's own sentences. A command that they suggest must work when a person copies it. */
export function withCommands(text: string): string {
  const parts = text.split(/(?<=\s)(\/control (?:approve [\w-]+|outcome(?: revise)?|retry|tell))\b/);
  return parts.map((part, index) => (index % 2 === 1 ? `\`${part}\`` : plain(part))).join('');
}

export function quote(text: string): string {
  return plain(text.trim()).replace(/^/gm, '> ');
}

export function codeSpan(text: string): string {
  const line = defuse(text).replace(/\s+/g, ' ');
  const ticks = '`'.repeat(longestBacktickRun(line) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

export function codeBlock(text: string, language = 'text'): string {
  const body = defuse(text).trimEnd();
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(body) + 1));
  return `${fence}${language}\n${body}\n${fence}`;
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
