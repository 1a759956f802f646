// Valid YAML that means something other than what its writer meant.
import { type Document, isMap, isPair, isScalar, isSeq, type Scalar, visit, type YAMLSeq } from 'yaml';

export interface Value {
  scalar: Scalar;
  /** As it stands in the file. */
  written: string;
  /** The few characters on each side of it. */
  before: string;
  after: string;
  /** The keys above it, in lower case, outermost first. */
  keys: string[];
  /** The list that it is an entry of. */
  list: YAMLSeq | undefined;
}

export type Mistake = { offset: number; message: string };

/** Returns what is wrong, if anything. */
export type MistakeCheck = (at: Value) => string | undefined;

const ODD_SPACE = /[^\P{Zs} ]/u;
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]|(?<![^ -~])[\u200c\u200d]/;
const PROSE = ['instructions', 'objective', 'success', 'failure', 'if_unavailable'];
const COMMANDS = ['install', 'setup', 'verify', 'run', 'ready', 'task_completed'];
const LISTS_OF_NAMES = ['labels', 'trusted_bots', 'extra_models', 'read_paths', 'extensions', 'plugins', 'skills'];
const NEARBY = 8;

const isPlain = ({ scalar }: Value): boolean => scalar.type === 'PLAIN';
const isProse = ({ keys }: Value): boolean => PROSE.includes(keys.at(-1) ?? '');
const isCommand = ({ keys }: Value): boolean => COMMANDS.includes(keys.at(-1) ?? '');
const outsideQuotes = (text: string): string => text.replace(/\\.|"(\\.|[^"\\])*"|'[^']*'/g, '');

/** Names a character that an editor shows as a space, or not at all. */
export function oddCharacterIn(text: string): string | undefined {
  const [found] = ODD_SPACE.exec(text) ?? INVISIBLE.exec(text) ?? [];
  if (!found) return undefined;
  const code = `U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  return ODD_SPACE.test(found)
    ? `has a no-break or other special space (${code}); type an ordinary space in its place`
    : `has an invisible character (${code}); delete it`;
}

/** In order: a value is reported for the first that applies. */
export const USUAL_MISTAKES = Object.values<MistakeCheck>({
  /** The ! of `! grep TODO` would be dropped, which turns the check around. */
  tag: ({ scalar }) => (scalar.tag?.startsWith('!') ? 'put quotes around a value that starts with !' : undefined),

  otherEncoding: ({ written }) =>
    written.includes('\ufffd') ? 'has a character that is not UTF-8; save the file as UTF-8' : undefined,

  oddCharacter: (at) => (isPlain(at) && !isProse(at) ? oddCharacterIn(at.written) : undefined),

  curlyQuotes: (at) =>
    isPlain(at) && !isProse(at) && /^[“”„‘’‚«]/.test(at.written)
      ? `use straight quotes (" or '), not curly ones`
      : undefined,

  /** What a word processor makes of quotes and of -- means nothing to a shell. */
  typography: (at) =>
    isCommand(at) && isPlain(at) && /[\s=]([“„‘]|[–—]-?\w)/.test(outsideQuotes(at.written))
      ? `use straight quotes (" or ') and plain hyphens (-) in a command`
      : undefined,

  /** As in `"grep \bword"`. A line break or a tab may well be meant. */
  escapeInQuotes: ({ scalar, written }) =>
    scalar.type === 'QUOTE_DOUBLE' && /\\[0abfv]/.test(written.replaceAll('\\\\', ''))
      ? 'in double quotes a \\ starts an escape; use single quotes'
      : undefined,

  /** As in `Follow #12`, or `grep "a #b"`. */
  cutByComment: (at) => {
    if (!isPlain(at)) return undefined;
    const isCut = isProse(at)
      ? /^ +#\d/.test(at.after)
      : isCommand(at) && /^ +#/.test(at.after) && /["']/.test(outsideQuotes(at.written));
    return isCut ? 'the rest of the line would be a comment; put quotes around a value that holds " #"' : undefined;
  },

  commaInNumber: ({ written, before, list }) =>
    !list && /^\d+$/.test(written) && /\d,$/.test(before)
      ? 'a comma ends the number; write it with no separator for thousands, and with a point before decimals'
      : undefined,

  severalNames: (at) =>
    isPlain(at) && LISTS_OF_NAMES.includes(at.keys.at(-1) ?? '') && at.list && at.written.includes(',')
      ? 'give each an entry of its own, or put quotes around one that holds a comma'
      : undefined,

  /** Prices are small, and often have three decimals. */
  thousands: ({ scalar, written, keys }) =>
    typeof scalar.value === 'number' && /^\+?[1-9]\d{0,2}\.\d{3}$/.test(written) && keys[0] !== 'prices'
      ? `${written} is read as ${scalar.value}; for thousands, write ${written.replace('.', '')}`
      : undefined,

  /** A line that is indented too far, or has lost its dash, is joined to the entry above. */
  joinedEntries: (at) => {
    if (!isPlain(at) || isProse(at)) return undefined;
    const lines = at.written.split(/\s*\n\s*/);
    if (lines.slice(1).some((line) => /^-\s/.test(line)))
      return 'the entry after this one is indented too far, and would be joined to it; line up the dashes';
    if (lines.slice(0, -1).some((line) => line.endsWith('\\')))
      return 'YAML joins these lines itself, and would keep the \\ between them; remove it';
    const continues = (line: string, index: number): boolean =>
      index === 0 || /^(-|&&|\|)/.test(line) || /(&&|\||;)$/.test(lines[index - 1] ?? '');
    if (lines.every(continues) || !(at.list || isCommand(at))) return undefined;
    if (!at.list) return 'the next line would be joined to this command; put && between two, or quotes around one';
    const start = at.list.flow ? 'put a comma between them' : 'start each with "- "';
    return `the next line would be joined to this entry; if they are two, ${start}, and if one, put quotes around it`;
  },

  /** As in `[test (ubuntu, 22)]`. */
  splitEntry: (at) => {
    const { list, scalar, written } = at;
    if (!isPlain(at) || !list?.flow) return undefined;
    const later = list.items.slice(list.items.indexOf(scalar) + 1).map(String);
    const count = (text: string, mark: string): number => text.split(mark).length - 1;
    const isCut =
      (count(written, '(') > count(written, ')') && later.some((text) => text.includes(')'))) ||
      ['"', "'"].some((mark) => count(written, mark) % 2 === 1 && later.some((text) => count(text, mark) % 2 === 1));
    return isCut ? 'in square brackets a comma ends the entry; put quotes around one that holds a comma' : undefined;
  },
});

const VARIABLE =
  /\$\{[^}]*\}+|\$\([^)]*\)|\$[A-Z_][A-Z0-9_]*\b|(?<=^|\/)(\$[\w:]+|%[A-Z_]{3,}%)(?=[/\\]|$)|^%\w+%|^~\w+(?=\/|$)/;

/** For a file with no commands in it. In `env`, single quotes keep a value as it is, as they do in a shell. */
export const unexpanded: MistakeCheck = ({ scalar: { value, type }, keys }) => {
  const isEnv = keys.at(-2) === 'env';
  if (typeof value !== 'string' || (isEnv && type === 'QUOTE_SINGLE')) return undefined;
  const [found] = VARIABLE.exec(value) ?? [];
  const remedy = isEnv ? 'or put it in single quotes to pass it on as it is' : 'with ~/ for the home folder';
  return found && `Control does not expand ${found}; write the value out, ${remedy}`;
};

export function findMistakes(document: Document, source: string, checks: MistakeCheck[]): Mistake[] {
  const found: Mistake[] = [];
  visit(document, {
    Scalar(role, scalar, ancestors) {
      const [offset = 0, end = 0] = scalar.range ?? [];
      const pairs = ancestors.filter(isPair).slice(0, role === 'key' ? -1 : undefined);
      const keys = pairs.map(({ key }) => String(key).toLowerCase());
      const parent = ancestors.at(-1);
      const at = {
        scalar,
        written: source.slice(offset, end),
        before: source.slice(Math.max(0, offset - NEARBY), offset),
        after: source.slice(end, end + NEARBY),
        keys,
        list: isSeq(parent) ? parent : undefined,
      };
      const message = checks.map((check) => check(at)).find(Boolean);
      if (message) found.push({ offset, message: [keys.join('.'), message].filter(Boolean).join(': ') });
    },
  });
  return found;
}

/** The values of an `env` mapping are text: 3.10 must not become 3.1, nor 022 become 22. */
export function keepVariablesAsWritten(document: Document): void {
  visit(document, {
    Pair(_key, { key, value: variables }) {
      if (String(key).toLowerCase() !== 'env' || !isMap(variables)) return;
      for (const { value } of variables.items) if (isScalar(value) && value.value !== null) value.value = value.source;
    },
  });
}
