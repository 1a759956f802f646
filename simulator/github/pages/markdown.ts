import type { Element, ElementContent, Nodes, Parents, Root } from 'hast';
import { raw } from 'hast-util-raw';
import { defaultSchema, type Schema, sanitize } from 'hast-util-sanitize';
import { toHtml } from 'hast-util-to-html';
import { type Handlers, toHast } from 'mdast-util-to-hast';
import { parse } from '../../../adapters/markdown/parse.ts';
import { attachedImage } from '../http/attachments.ts';
import type { GitHub } from '../model/state.ts';
import { html, Markup } from './html.ts';
import type { Place } from './parts.ts';
import { link, linkReferences } from './references.ts';

/** GitHub's rules, but for `source`, which would load an image from anywhere. */
const SCHEMA: Schema = { ...defaultSchema, tagNames: defaultSchema.tagNames?.filter((name) => name !== 'source') };

/** GFM shows these tags as text. */
const FILTERED_TAG = /<(?=\/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)(?:[\s/>]|$))/gi;

const HANDLERS: Handlers = {
  html: (_, { value }: { value: string }) => ({ type: 'raw', value: value.replace(FILTERED_TAG, '&lt;') }),
  // In a comment, unlike in a file, every line break counts.
  text: (_, { value }: { value: string }) =>
    value.split(/\r\n?|\n/).flatMap((line, index): ElementContent[] => {
      const text: ElementContent = { type: 'text', value: line };
      return index === 0 ? [text] : [{ type: 'element', tagName: 'br', properties: {}, children: [] }, text];
    }),
};

/** Only an attachment is loaded. Any other image becomes a link to it. */
function shownImage(gh: GitHub, image: Element, isInLink: boolean): ElementContent {
  const { src = '', alt } = image.properties;
  const attached = attachedImage(gh, String(src));
  if (attached) return { ...image, properties: { ...image.properties, src: attached } };
  const value = alt ? `Image: ${alt}` : 'Image';
  return src && !isInLink ? link(String(src), value) : { type: 'text', value };
}

function replaceImages(gh: GitHub, parent: Parents, isInLink = false): void {
  for (const [index, child] of parent.children.entries()) {
    if (child.type !== 'element') continue;
    if (child.tagName === 'img') parent.children[index] = shownImage(gh, child, isInLink);
    else replaceImages(gh, child, isInLink || child.tagName === 'a');
  }
}

function elementsIn(node: Nodes): Element[] {
  const inside = 'children' in node ? node.children.flatMap(elementsIn) : [];
  return node.type === 'element' ? [node, ...inside] : inside;
}

/** The sanitiser gives every id a prefix, so links to footnotes and the like need it too. */
function repairAnchors(tree: Root): void {
  const elements = elementsIn(tree);
  const targets = new Set(elements.flatMap(({ properties }) => [properties.id, properties.name]));
  for (const { properties } of elements) {
    const target = String(properties.href).replace(/^#/, SCHEMA.clobberPrefix ?? '');
    if (targets.has(target)) properties.href = `#${target}`;
  }
}

function safeTree(gh: GitHub, text: string, id: string): Root {
  const unsafe = toHast(parse(text), { allowDangerousHtml: true, clobberPrefix: `${id}-`, handlers: HANDLERS });
  const tree = sanitize(raw(unsafe), SCHEMA) as Root;
  replaceImages(gh, tree);
  repairAnchors(tree);
  return tree;
}

/** As GitHub shows a comment. `id` keeps its footnotes apart from those of the page's other texts. */
export async function markdown(place: Place, text: string, id: string): Promise<Markup> {
  try {
    const tree = safeTree(place.gh, text, id);
    await linkReferences(place, tree);
    return html`<div class="text">${new Markup(toHtml(tree))}</div>`;
  } catch (error) {
    // Thousands of nested quotes or tags overflow the stack, which must not cost the whole page.
    if (error instanceof RangeError) return plainText(place, text);
    throw error;
  }
}

/** For text that is not Markdown, such as a commit's message. */
export async function plainText(place: Place, value: string): Promise<Markup> {
  const tree: Root = { type: 'root', children: [{ type: 'text', value }] };
  await linkReferences(place, tree);
  return html`<div class="text"><p class="plain">${new Markup(toHtml(tree))}</p></div>`;
}
