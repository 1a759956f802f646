import { decodeHTML } from 'entities';
import type { Edit, Span } from './edits.ts';

/** TeX that paints nothing, paints over or out of sight, or defines a command that could. */
const HIDING = new RegExp(
  String.raw`\\(?:${[
    '[hv]?phantom|smash|(?:math|text)?[lrc]lap|m?kern|[hm]skip|[hmv]space|raise(?:sandbox)?|lower|move(?:left|right)|[Tt]iny|rule',
    'style|class|cssId|data|href|bbox|f?colorbox|(?:cell|row|column|define)color|toggle|(?:math|text)tip|mathchoice|mmlToken',
    '[gex]?def|let|(?:re)?new[a-z]+|providecommand|Declare[a-z]+|label|require|unicode|enclose',
    String.raw`(?:text)?color(?!\s*\{(?:red|green|blue|orange|purple|magenta|teal|brown|gr[ae]y)\})`,
  ].join('|')})(?![a-z])`,
  'i',
);

const DOLLAR = String.raw`(?:\$|&dollar;|&#0*36;|&#x0*24;)`;
/** A lookahead, so that a stray dollar sign does not use up the one that opens a formula. */
const FORMULA = new RegExp(
  String.raw`(?=(${DOLLAR}{2}[^]+?${DOLLAR}{2}|(?<!\w)${DOLLAR}(?:(?!${DOLLAR})[^])+${DOLLAR}(?!\w)))`,
  'gi',
);

/** The formula without its comments, or nothing if it could hide a part of itself. */
export function shownFormula(tex: string): string {
  return HIDING.test(decodeHTML(tex)) ? '' : tex.replace(/(?<!\\)%[^\r\n$`]*/g, '');
}

/** GitHub looks for formulas in the text once the Markdown is parsed, and none starts or ends in `code`. */
export function editFormulas(source: string, block: Span, code: Span[]): Edit[] {
  const isInCode = (at: number): boolean => code.some(({ start, end }) => start <= at && at < end);
  const masked = source
    .slice(block.start, block.end)
    .replace(/\$/g, (dollar, at: number) => (isInCode(block.start + at) ? ' ' : dollar));
  return [...masked.matchAll(FORMULA)].flatMap(({ 1: { length } = '', index }) => {
    const span = { start: block.start + index, end: block.start + index + length };
    const formula = source.slice(span.start, span.end);
    const text = shownFormula(formula);
    // With a space inside its dollar signs, it is prices and a percentage.
    const isProse = text !== '' && /^\$\s|\s\$$/.test(formula);
    return text === formula || isProse ? [] : { ...span, text };
  });
}
