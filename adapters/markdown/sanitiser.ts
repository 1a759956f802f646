// What GitHub's sanitiser lets through of raw HTML, and what a browser then paints.
import { decodeHTML } from 'entities';
import type { Token } from 'parse5';
import { isAddress, isBlank, isBlankAlt } from './links.ts';

const names = (list: string): Set<string> => new Set(list.split(/\s+/));

const ALLOWED = names(`h1 h2 h3 h4 h5 h6 p div span br hr blockquote pre code tt kbd samp var a img picture source
  b i strong em s strike del ins q sub sup small mark abbr cite dfn time wbr ruby rt figure figcaption details summary
  ol ul li dl dt dd table caption thead tbody tfoot tr td th`);

const HIDES_CONTENT = names(`script style iframe noembed noframes noscript plaintext xmp title textarea svg math
  template rp video audio`);

const SHRINKS = names('sub sup small');
const SMALLEST_LEGIBLE = 3;

const SIZES = names('width height');
const LAYOUT = names('width height align valign colspan rowspan start dir open border');
const LAYOUT_VALUE = /^(\d{0,5}(%|px)?|left|right|center|top|middle|bottom|rtl|ltr|auto|open|true)$/i;

export interface Element {
  tagName: string;
  attrs: Token.Attribute[];
}

/** Whether text inside these elements is out of sight. */
export function hides(open: Element[]): boolean {
  const isMarkedHidden = ({ name, value }: Token.Attribute): boolean =>
    name === 'hidden' || (name === 'style' && /display\s*:\s*none|visibility\s*:\s*hidden/i.test(value));
  return (
    open.some(({ tagName, attrs }) => HIDES_CONTENT.has(tagName) || attrs.some(isMarkedHidden)) ||
    open.filter(({ tagName }) => SHRINKS.has(tagName)).length > SMALLEST_LEGIBLE
  );
}

/** `following` is the page after the tag. */
function showsNothing({ tagName, attrs }: Element, following: string): boolean {
  if (tagName === 'img')
    return attrs.some(({ name, value }) => SIZES.has(name) && /^(0+|0*1(?!%))(px|%)?$/i.test(value));
  const [content = ''] = following.split(/<\/?a[\s>]/i, 1);
  return isBlank(decodeHTML(content.replace(/<(?!img\b)[^<>]*>/gi, '')));
}

/** The tag with no words in it: as it was written, if it has none. */
export function shownTag(element: Element, written: string, following: string): string {
  const { tagName, attrs } = element;
  if (!ALLOWED.has(tagName)) return '';
  if (written.startsWith('</')) return /^<\/\w+\s*>$/.test(written) ? written : `</${tagName}>`;
  const address = { a: 'href', img: 'src' }[tagName];
  const kept = attrs.filter(({ name, value }) => {
    if (name === address) return isAddress(value) && !showsNothing(element, following);
    return name === 'alt' ? isBlankAlt(value) : LAYOUT.has(name) && LAYOUT_VALUE.test(value);
  });
  const rebuilt = `<${tagName}${kept.map(({ name, value }) => ` ${name}="${value.replaceAll('"', '%22')}"`).join('')}>`;
  // The parser drops a repeated attribute, so the two are compared as text.
  const gist = (tag: string): string => tag.replace(/&amp;|[\s"'=/&]/g, '').toLowerCase();
  return gist(written) === gist(rebuilt) ? written : rebuilt;
}
