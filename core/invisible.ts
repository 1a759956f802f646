// Characters that paint nothing. Some are part of an emoji or of a script's spelling, and those stay.

const INVISIBLE = String.raw`[[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Co}\p{Noncharacter_Code_Point}\uFFF9-\uFFFB\u{13430}-\u{1343F}]--[\t\n\r]]`;

function lettersOf(scripts: string): string {
  const classes = scripts.split(' ').map((script) => String.raw`\p{Script_Extensions=${script}}`);
  return String.raw`[[[${classes.join('')}]&&[\p{L}\p{M}\p{Nd}]]--${INVISIBLE}]`;
}

const RIGHT_TO_LEFT = lettersOf('Arab Hebr Syrc Thaa Nkoo Adlm Mand Samr Rohg');
const JOINING = lettersOf('Arab Syrc Nkoo Adlm Mong Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr Tibt');
const UNSPACED = lettersOf('Thai Laoo Khmr Mymr');
const PICTURE = String.raw`\p{Extended_Pictographic}`;

/** Each keeps one character at a time: a run of them could spell anything. */
const SPELLING = [
  String.raw`(?=\p{Emoji}[\uFE0F\u{E0067}])\p{RGI_Emoji}`,
  String.raw`(?<=${PICTURE})[\uFE0E\uFE0F]`,
  String.raw`(?<=${PICTURE}[\uFE0F\p{Emoji_Modifier}]?)\u200D(?=${PICTURE})`,
  String.raw`(?<=${JOINING})[\u200C\u200D]|[\u200C\u200D](?=${JOINING})`,
  String.raw`(?<=${UNSPACED})\u200B(?=${UNSPACED})`,
  String.raw`(?<=\p{Ideographic})[\uFE00-\uFE02\u{E0100}-\u{E011F}]`,
  String.raw`(?<=${lettersOf('Mong')})[\u180B-\u180F]`,
];

/** A single mark, or an isolate around some words. Overrides are never needed to write a language. */
const DIRECTION = [
  String.raw`(?<!${INVISIBLE})(?!(?<=\w).\w)[\u200E\u200F\u061C]`,
  String.raw`[\u2066-\u2068](?:[^${INVISIBLE}]|(?<=${JOINING})\u200C){1,200}\u2069`,
];

const ANY_INVISIBLE = new RegExp(INVISIBLE, 'v');
const ANY_RIGHT_TO_LEFT = new RegExp(String.raw`[${RIGHT_TO_LEFT}&&\p{L}&&\P{Script=Common}]`, 'v');
const sorter = (kept: string[]): RegExp => new RegExp(`(${kept.join('|')})|${INVISIBLE}`, 'gv');
const [IN_ANY_LINE, IN_RIGHT_TO_LEFT_LINE] = [sorter(SPELLING), sorter([...SPELLING, ...DIRECTION])];

export function hasInvisible(text: string): boolean {
  return ANY_INVISIBLE.test(text);
}

export function withoutInvisible(text: string): string {
  return text.replace(/[^\r\n]+/g, (line) =>
    hasInvisible(line) ? line.replace(ANY_RIGHT_TO_LEFT.test(line) ? IN_RIGHT_TO_LEFT_LINE : IN_ANY_LINE, '$1') : line,
  );
}

/** For code under review, where leaving a character out would show another program. */
export function spellOutInvisible(text: string): string {
  const spell = (character: string): string =>
    `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`;
  return text.replace(new RegExp(String.raw`${INVISIBLE}|\r(?!\n)|[\u2028\u2029]`, 'gv'), spell);
}
