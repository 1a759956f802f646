// Raw HTML is only half a page: a comment or an element that one block opens can swallow the Markdown after it.
import type { Html, Nodes } from 'mdast';
import { type Span, spanOf } from './edits.ts';
import { showsNothing } from './links.ts';

const TAGS: Partial<Record<Nodes['type'], string>> = {
  paragraph: 'p',
  heading: 'h1',
  blockquote: 'blockquote',
  list: 'ul',
  listItem: 'li',
  table: 'table',
  tableRow: 'tr',
  tableCell: 'td',
  emphasis: 'em',
  strong: 'strong',
  delete: 'del',
  link: 'a',
  linkReference: 'a',
};

/** GitHub escapes these tags, so they start nothing. */
const ESCAPED_TAG = /<(?=\/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)(?:[ \t\r\n>]|\/>))/gi;

/** A part of the page, which starts `at` there, and the span of the source that it stands for. */
export interface Piece extends Span {
  at: number;
  length: number;
  /** It is the source, character for character. */
  isRaw: boolean;
}

export interface Page {
  html: string;
  pieces: Piece[];
  nodes: Nodes[];
}

/** A row's cells beyond the header's, and footnotes, which have their own place, are not among them. */
function shownChildren(node: Nodes, columns: number): Nodes[] {
  if (node.type === 'tableRow') return node.children.slice(0, columns);
  return 'children' in node ? node.children.filter(({ type }) => type !== 'footnoteDefinition') : [];
}

/** The HTML that GitHub makes of a text or a footnote, with a letter or a space in place of all that it escapes. */
export function renderPage(source: string, root: Nodes): Page {
  const page: Page = { html: '', pieces: [], nodes: [] };
  function add(html: string, span: Span, isRaw = false): void {
    page.pieces.push({ ...span, at: page.html.length, length: html.length, isRaw });
    page.html += html;
  }
  function render(node: Nodes, columns: number): void {
    const { start, end } = spanOf(node);
    const tag = TAGS[node.type];
    page.nodes.push(node);
    if (node.type === 'html') add(rawHtml(source, node), { start, end }, true);
    else if (!('children' in node)) add(showsNothing(node) ? ' ' : 'x', { start, end });
    if (tag) add(`<${tag}>`, { start, end: start });
    const width = node.type === 'table' ? (node.align?.length ?? 0) : columns;
    for (const child of shownChildren(node, width)) render(child, width);
    if (tag) add(`</${tag}>`, { start: end, end });
  }
  render(root, 0);
  return page;
}

/** As long as its source, with blanks for the marks of the quotes that it is in. */
function rawHtml(source: string, node: Html): string {
  const { start, end } = spanOf(node);
  const lines = (text: string): string[] => text.split(/(\r\n?|\n)/);
  const parsed = lines(node.value);
  return lines(source.slice(start, end))
    .map((line, index) => (index % 2 ? line : (parsed[index] ?? '').trimStart().padStart(line.length)))
    .join('')
    .replace(ESCAPED_TAG, 'x');
}
