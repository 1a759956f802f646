import { type DefaultTreeAdapterTypes, parseFragment } from 'parse5';
import { definitionsIn, descendants, parse } from './parse.ts';

export interface Links {
  /** The addresses of its images. */
  images: string[];
  /** What may name an Issue: `#12`, `owner/name#12` or an address. */
  references: string[];
}

/** What a text shows and points to, outside its code. */
export function findLinks(markdown: string): Links {
  const root = parse(markdown);
  const definitions = definitionsIn(root);
  const links: Links = { images: [], references: [] };
  for (const node of descendants(root)) {
    if (node.type === 'image') links.images.push(node.url);
    if (node.type === 'imageReference') links.images.push(definitions.get(node.identifier) ?? '');
    if (node.type === 'html') links.images.push(...imagesIn(parseFragment(node.value)));
    if (node.type === 'link') links.references.push(node.url);
    if (node.type === 'linkReference') links.references.push(definitions.get(node.identifier) ?? '');
    if (node.type === 'text')
      links.references.push(...(node.value.match(/(?<![\w./-])(?:(?:[\w.-]+\/[\w.-]+)?#|GH-)\d+\b/gi) ?? []));
  }
  return { images: [...new Set(links.images)], references: [...new Set(links.references)] };
}

function imagesIn(node: DefaultTreeAdapterTypes.Node): string[] {
  if (node.nodeName === 'img' && 'attrs' in node)
    return node.attrs.flatMap(({ name, value }) => (name === 'src' ? value : []));
  return 'childNodes' in node ? node.childNodes.flatMap(imagesIn) : [];
}
