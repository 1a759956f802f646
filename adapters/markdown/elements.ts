import type { Nodes } from 'mdast';
import { definitionsIn, parse } from './parse.ts';

/** Markdown for a page that parses no markup. A string is text. */
export type Element = string | { tag: string; children: Element[]; href?: string; start?: number };

const MAX_DEPTH = 24;
const TAGS: Partial<Record<Nodes['type'], string>> = {
  paragraph: 'p',
  heading: 'h4',
  blockquote: 'blockquote',
  emphasis: 'em',
  strong: 'strong',
  delete: 'del',
  table: 'table',
  tableRow: 'tr',
  tableCell: 'td',
  thematicBreak: 'hr',
  break: 'br',
};

/** What has no element here is shown as it was written, so nothing is hidden and no image loads. */
export function toElements(markdown: string): Element[] {
  const root = parse(markdown);
  const addresses = definitionsIn(root);

  function convert(node: Nodes, depth: number): Element {
    const source = markdown.slice(node.position?.start.offset, node.position?.end.offset);
    if (depth > MAX_DEPTH) return source;
    const children = 'children' in node ? node.children.map((child) => convert(child, depth + 1)) : [];
    switch (node.type) {
      case 'text':
        return node.value;
      case 'inlineCode':
        return { tag: 'code', children: [node.value] };
      case 'code':
        return { tag: 'pre', children: [node.value] };
      case 'list':
        return node.ordered ? { tag: 'ol', children, start: node.start ?? 1 } : { tag: 'ul', children };
      case 'listItem':
        return { tag: 'li', children: [{ true: '☑ ', false: '☐ ' }[String(node.checked)] ?? '', ...children] };
      case 'link':
        return { tag: 'a', children, href: node.url };
      case 'linkReference':
        return { tag: 'a', children, href: addresses.get(node.identifier) ?? '' };
      default: {
        const tag = TAGS[node.type];
        return tag ? { tag, children } : source;
      }
    }
  }
  return root.children.map((node) => convert(node, 0));
}
