import { decodeHTML } from 'entities';
import type { FootnoteDefinition, Nodes } from 'mdast';
import { hasInvisible, withoutInvisible } from '../../core/invisible.ts';
import { editCode } from './code.ts';
import { applyEdits, type Edit, editMatches, spanOf } from './edits.ts';
import { editHtml } from './html.ts';
import { editLinks } from './links.ts';
import { editFormulas } from './maths.ts';
import { renderPage } from './page.ts';
import { descendants, parse } from './parse.ts';

const MAX_PASSES = 8;

/** GitHub's parser stops counting at these lengths, and so ends the code elsewhere than this one does. */
const OVERLONG = { code: /^(`{256}|~{256})/, inlineCode: /^`{81}/ };

/**
 * The Markdown without what GitHub does not show of it, and otherwise unchanged. Undefined when that cannot be told.
 * A removal can join two halves of something hidden, so it is repeated until nothing changes.
 */
export function removeHidden(markdown: string): string | undefined {
  let source = markdown.replace(/^\uFEFF/, '');
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    // The parser would skip a second byte order mark, and count its positions from there.
    const root = parse(source.replace(/^\uFEFF/, '\u200B'));
    const all = descendants(root);
    if (all.some((node) => isOverlong(source, node))) return undefined;
    const shown = withoutInvisible(applyEdits(source, findEdits(source, root, all)));
    if (shown === source) return shown;
    source = shown;
  }
  return undefined;
}

function isOverlong(source: string, node: Nodes): boolean {
  const { start, end } = spanOf(node);
  return (node.type === 'code' || node.type === 'inlineCode') && OVERLONG[node.type].test(source.slice(start, end));
}

function findEdits(source: string, root: Nodes, all: Nodes[]): Edit[] {
  const footnotes = Map.groupBy(
    all.filter((node) => node.type === 'footnoteDefinition'),
    ({ identifier }) => identifier,
  );
  const edits: Edit[][] = [];
  const shown: Nodes[][] = [];
  const used: FootnoteDefinition[] = [];
  // The text, then each footnote that it leads to. The set grows while it is walked.
  const parts = new Set([root]);
  for (const part of parts) {
    const page = renderPage(source, part);
    const html = editHtml(source, page);
    edits.push(html.edits);
    shown.push(page.nodes);
    if (part.type === 'footnoteDefinition') used.push(part);
    if (html.hidesRest) break;
    for (const node of page.nodes) {
      const footnote = node.type === 'footnoteReference' && footnotes.get(node.identifier)?.[0];
      if (footnote) parts.add(footnote);
    }
  }
  const nodes = shown.flat();
  return [...edits.flat(), ...editLinks(source, nodes, used, all), ...nodes.flatMap((node) => editNode(source, node))];
}

function editNode(source: string, node: Nodes): Edit[] {
  const span = spanOf(node);
  switch (node.type) {
    case 'code':
      return editCode(source, node);
    case 'table':
      return node.children.flatMap((row) => {
        const extra = row.children[node.align?.length ?? 0];
        return extra ? { start: spanOf(extra).start, end: spanOf(row).end, text: '|' } : [];
      });
    case 'paragraph':
    case 'heading':
    case 'tableCell': {
      const code = descendants(node).filter(({ type }) => type === 'inlineCode');
      return editFormulas(source, span, code.map(spanOf));
    }
    case 'text':
      return editMatches(source, span, /\\.|&#?\w+;/g, decodeIfInvisible);
    case 'html':
      return [
        ...editMatches(source, span, /&(?:#x[\da-f]+|#\d+|shy|\w+);?/gi, decodeIfInvisible),
        ...editFormulas(source, span, []),
      ];
    default:
      return [];
  }
}

/** As a character, it is judged with its neighbours like any other. */
function decodeIfInvisible(entity: string): string {
  const character = decodeHTML(entity);
  return hasInvisible(character) ? character : entity;
}
