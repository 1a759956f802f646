// Of a link GitHub shows the text, and of an image the picture. The address stays too, as the agent needs it.
import type { Definition, FootnoteDefinition, Image, Link, LinkReference, Nodes } from 'mdast';
import { hasInvisible } from '../../core/invisible.ts';
import { type Edit, spanOf } from './edits.ts';

const SHORT_LABEL = /^[\w.-]{1,16}$/;

/** GitHub's sanitiser drops a link with any other scheme, and no real address has spaces. */
export function isAddress(url: string): boolean {
  return /^(?:https?:|mailto:|(?![a-z][\w+.-]*:))\S*$/i.test(url) && !hasInvisible(url);
}

/** What GitHub writes for a pasted screenshot says nothing, and so is no loss. */
export function isBlankAlt(alt: string): boolean {
  return /^(image)?$/i.test(alt);
}

function destination(url: string): string {
  return isAddress(url) ? url.replace(/[\\()<>|]/g, '\\$&') : '';
}

/** Then there is nothing to point at, and so no way to see where it leads. */
export function showsNothing(node: Nodes): boolean {
  if ('children' in node) return node.children.every(showsNothing);
  if (node.type === 'html') return !/^<img\b/i.test(node.value);
  return node.type === 'break' || (node.type === 'text' && isBlank(node.value));
}

/** The empty Braille pattern is a letter to Unicode, and a space to the eye. */
export function isBlank(text: string): boolean {
  return /^[\s\u2800]*$/.test(text);
}

/** Replaces all from the bracket that closes its text. */
function editTail(node: Link | LinkReference, text: string): Edit {
  return { start: spanOf(node.children.at(-1) ?? node).end, end: spanOf(node).end, text };
}

function editInline(source: string, node: Link | Image): Edit[] {
  const isPlain = !node.title && isAddress(node.url);
  if (node.type === 'image') {
    // As written: the parsed text leaves out the markup, in which more could hide.
    const { start, end } = spanOf(node);
    const alt = source.slice(start + 2, source.indexOf(']', start));
    return isPlain && isBlankAlt(alt) ? [] : [{ start, end, text: `![](${destination(node.url)})` }];
  }
  const isAutolink = source[spanOf(node).start] !== '[';
  if (isAutolink) return [];
  if (showsNothing(node)) return [spanOf(node)];
  return isPlain ? [] : [editTail(node, `](${destination(node.url)})`)];
}

/** `shown` is every node that is rendered. `used` is the footnotes among them. */
export function editLinks(source: string, shown: Nodes[], used: FootnoteDefinition[], all: Nodes[]): Edit[] {
  const references = shown.filter((node) => node.type === 'linkReference' || node.type === 'imageReference');
  const referenced = new Set(references.map(({ identifier }) => identifier));
  const asText = references.filter(({ type, referenceType }) => type === 'linkReference' && referenceType !== 'full');
  const visibleLabels = new Set(asText.map(({ identifier }) => identifier));
  const numbers = new Map<string, string>();
  /** A label that is long enough to say something, and is shown nowhere, gives way to a number. */
  const renamed = (identifier: string, isFootnote = false): string | undefined => {
    if (SHORT_LABEL.test(identifier) || (!isFootnote && visibleLabels.has(identifier))) return undefined;
    if (!numbers.has(identifier)) numbers.set(identifier, `ref-${numbers.size + 1}`);
    return numbers.get(identifier);
  };

  function editUse(node: Nodes): Edit[] {
    if (node.type === 'link' || node.type === 'image') return editInline(source, node);
    if (node.type === 'linkReference') {
      const label = renamed(node.identifier);
      return showsNothing(node) ? [spanOf(node)] : label ? [editTail(node, `][${label}]`)] : [];
    }
    if (node.type === 'imageReference')
      return [{ ...spanOf(node), text: `![][${renamed(node.identifier) ?? node.identifier}]` }];
    const label = node.type === 'footnoteReference' && renamed(node.identifier, true);
    return label ? [{ ...spanOf(node), text: `[^${label}]` }] : [];
  }

  function editDefinition(node: Definition): Edit[] {
    // Only the first definition of a label counts.
    if (!referenced.delete(node.identifier) || !isAddress(node.url)) return [spanOf(node)];
    const label = renamed(node.identifier);
    const text = `[${label ?? node.identifier}]: ${destination(node.url) || '<>'}`;
    return label || node.title ? [{ ...spanOf(node), text }] : [];
  }

  function editFootnote(node: FootnoteDefinition): Edit[] {
    if (!used.includes(node)) return [spanOf(node)];
    const { start } = spanOf(node);
    const label = renamed(node.identifier, true);
    return label ? [{ start, end: source.indexOf(']:', start), text: `[^${label}` }] : [];
  }

  return [
    ...shown.flatMap(editUse),
    ...all.filter((node) => node.type === 'definition').flatMap(editDefinition),
    ...all.filter((node) => node.type === 'footnoteDefinition').flatMap(editFootnote),
  ];
}
