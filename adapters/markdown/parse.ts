import type { Nodes, Root } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';

const SYNTAX = {
  extensions: [gfm()],
  // The transform finds more addresses in text, and leaves that text without its position.
  mdastExtensions: gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] })),
};

export function parse(markdown: string): Root {
  return fromMarkdown(markdown, SYNTAX);
}

export function descendants(node: Nodes, found: Nodes[] = []): Nodes[] {
  found.push(node);
  if ('children' in node) for (const child of node.children) descendants(child, found);
  return found;
}

/** The address that each name stands for. The first definition of a name counts. */
export function definitionsIn(root: Root): Map<string, string> {
  const definitions = descendants(root).filter((node) => node.type === 'definition');
  return new Map(definitions.reverse().map(({ identifier, url }) => [identifier, url]));
}
