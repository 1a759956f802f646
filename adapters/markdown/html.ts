import { type DefaultTreeAdapterMap, Parser, type Token } from 'parse5';
import type { Edit, Span } from './edits.ts';
import type { Page } from './page.ts';
import { hides, shownTag } from './sanitiser.ts';

const PAGE_START = '<!doctype html><body>';
/** Ends a tag that was left open, whichever quote it is in. The parser would drop it without a word. */
const PAGE_END = `"'>"'><br>`;

interface Markup extends Span {
  tag: Token.TagToken | undefined;
  hiddenBefore: boolean;
  hiddenAfter: boolean;
}

/** Notes every tag and comment. The tree would lack those that the parser ignores. */
class MarkupParser extends Parser<DefaultTreeAdapterMap> {
  readonly markup: Markup[] = [];

  override onStartTag(token: Token.TagToken): void {
    this.#note(token, token, () => super.onStartTag(token));
  }

  override onEndTag(token: Token.TagToken): void {
    this.#note(token, token, () => super.onEndTag(token));
  }

  override onComment(token: Token.CommentToken): void {
    this.#note(token, undefined, () => super.onComment(token));
  }

  override onDoctype(token: Token.DoctypeToken): void {
    this.#note(token, undefined, () => super.onDoctype(token));
  }

  #note({ location }: Token.Token, tag: Markup['tag'], handle: () => void): void {
    const { startOffset: start = 0, endOffset: end = 0 } = location ?? {};
    const hiddenBefore = this.#isHidden();
    handle();
    // The parser hands some tags to itself a second time.
    if (this.markup.at(-1)?.start === start) this.markup.pop();
    this.markup.push({ start, end, tag, hiddenBefore, hiddenAfter: this.#isHidden() });
  }

  #isHidden(): boolean {
    const { items, stackTop } = this.openElements;
    return hides(items.slice(0, stackTop + 1).filter((node) => 'tagName' in node));
  }
}

/** `hidesRest` is true when the page ends inside something hidden, which then takes the footnotes too. */
export function editHtml(source: string, page: Page): { edits: Edit[]; hidesRest: boolean } {
  const { html, pieces } = page;
  if (!pieces.some(({ isRaw }) => isRaw)) return { edits: [], hidesRest: false };
  const parser = new MarkupParser({ sourceCodeLocationInfo: true, scriptingEnabled: false });
  parser.tokenizer.write(PAGE_START + html + PAGE_END, true);
  const offset = PAGE_START.length;

  const hidden: Span[] = [];
  const edits: Edit[] = [];
  function hide(start: number, end: number): void {
    const last = hidden.at(-1);
    if (last?.end === start) last.end = end;
    else if (start < end) hidden.push({ start, end });
  }
  let previous = { end: 0, hiddenAfter: false };
  for (const { tag, hiddenBefore, hiddenAfter, ...at } of parser.markup.filter(({ start }) => start >= offset)) {
    const [start, end] = [at.start - offset, at.end - offset];
    if (previous.hiddenAfter || hiddenBefore) hide(previous.end, start);
    previous = { end, hiddenAfter };
    const piece = pieceAt(page, start);
    if (!piece?.isRaw) {
      if (hiddenBefore && hiddenAfter) hide(start, end);
    } else if (end > piece.at + piece.length) {
      // Where it ends depends on the very characters that GitHub writes, so nothing after it is certain to show.
      hide(start, Number.POSITIVE_INFINITY);
      break;
    } else if (!tag || hiddenAfter || (hiddenBefore && html[start + 1] === '/')) hide(start, end);
    else {
      const span = inSource(page, { start, end });
      const written = html.slice(start, end);
      const text = shownTag(tag, written, html.slice(end));
      if (text !== written) edits.push({ ...span, text });
    }
  }
  const removals = hidden.filter(({ start }) => start < html.length).map((span) => inSource(page, span));
  return {
    edits: [...edits, ...removals, ...scripts(source, page)],
    hidesRest: (hidden.at(-1)?.end ?? 0) > html.length,
  };
}

function pieceAt({ pieces }: Page, at: number): Page['pieces'][number] | undefined {
  return pieces.find((piece) => at < piece.at + piece.length);
}

function inSource(page: Page, { start, end }: Span): Span {
  const [first, last] = [pieceAt(page, start), pieceAt(page, end - 1)];
  return {
    start: (first?.start ?? 0) + (first?.isRaw ? start - first.at : 0),
    end: last?.isRaw ? last.start + end - last.at : ((last ?? page.pieces.at(-1))?.end ?? 0),
  };
}

/** GitHub either escapes or drops a whole script, style or frame. A lone tag is somebody naming it, and stays. */
function scripts(source: string, { pieces }: Page): Edit[] {
  const edits: Edit[] = [];
  const opened = new Map<string, number>();
  for (const { start, end } of pieces.filter(({ isRaw }) => isRaw)) {
    const tags = source.slice(start, end).matchAll(/<(\/?)(script|style|iframe|noembed|noframes)(?:\s[^<>]*)?>/gi);
    for (const { 0: tag, 1: isEnd, 2: written = '', index } of tags) {
      const name = written.toLowerCase();
      const from = opened.get(name);
      if (!isEnd) opened.set(name, from ?? start + index);
      else if (from !== undefined && opened.delete(name)) edits.push({ start: from, end: start + index + tag.length });
    }
  }
  return edits;
}
