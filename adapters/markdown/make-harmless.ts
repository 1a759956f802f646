import type { Link, Nodes, Parents, PhrasingContent, Root, RootContent } from 'mdast';
import { gfmToMarkdown } from 'mdast-util-gfm';
import { defaultHandlers, type Options, toMarkdown } from 'mdast-util-to-markdown';
import {
  ADDRESSING,
  asCode,
  CLOSING_KEYWORD,
  ISSUE_PATH,
  REFERENCES,
  visible,
  withoutLeadingSlash,
} from '../../core/wording/markdown.ts';
import { definitionsIn, descendants, parse } from './parse.ts';

const MAX_PASSES = 4;
/** GitHub draws these, or offers to commit them. */
const ACTIVE_LANGUAGES = /^(mermaid|geojson|topojson|stl|math|suggestion)/i;
const ESCAPED_ALERT = /^(> )\\(\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\])$/gm;
const AGENTS_OWN = "The agent's claim: ";
const HOLDS_BLOCKS = ['root', 'blockquote', 'listItem', 'footnoteDefinition'];
const ENDS_IN_KEYWORD = new RegExp(`${CLOSING_KEYWORD.source}([\\w.-]+/[\\w.-]+)?$`, 'i');

const STYLE: Options = {
  bullet: '-',
  rule: '-',
  extensions: [gfmToMarkdown({ tablePipeAlign: false })],
  handlers: {
    code(node, parent, state, info) {
      const block = defaultHandlers.code(node, parent, state, info);
      return parent?.type === 'root' ? withoutLeadingSlash(block) : block;
    },
  },
};

/**
 * An agent's Markdown, written anew so that it renders and does nothing. Undefined if that fails. A change can join two
 * halves of something that acts, so the result is read again until nothing is found.
 */
export function makeHarmless(markdown: string): string | undefined {
  let source = visible(markdown);
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const root = parse(source);
    if (!disarm(root) && pass > 0) return source;
    source = toMarkdown(root, STYLE).replace(ESCAPED_ALERT, '$1$2').trimEnd();
  }
  return undefined;
}

/** Returns whether it changed anything. */
function disarm(root: Root): boolean {
  const definitions = definitionsIn(root);
  let isChanged = false;
  /** The end of the text so far, whatever its formatting. */
  let before = '';

  function instead(...nodes: RootContent[]): RootContent[] {
    isChanged = true;
    return nodes;
  }

  function splitText(value: string): PhrasingContent[] {
    const parts: PhrasingContent[] = [];
    let cursor = 0;
    for (const { 0: word, index } of value.matchAll(new RegExp(`${ADDRESSING.source}|${REFERENCES.source}`, 'gim'))) {
      const isMereReference =
        /^(#|GH-)\d+$/i.test(word) && !ENDS_IN_KEYWORD.test(endOf(before + value.slice(0, index)));
      if (isMereReference) continue;
      parts.push({ type: 'text', value: value.slice(cursor, index) }, { type: 'inlineCode', value: word });
      cursor = index + word.length;
    }
    return [...parts, { type: 'text', value: value.slice(cursor) }];
  }

  function disarmLink(node: Link): RootContent[] {
    const [label] = node.children;
    const isCloser = ISSUE_PATH.test(node.url) && ENDS_IN_KEYWORD.test(before);
    if (isCloser) return instead({ type: 'inlineCode', value: node.url });
    if (node.title || /[<>\s]/.test(node.url))
      return instead({ ...node, title: null, url: node.url.replace(/[<>\s]/g, encodeURIComponent) });
    const isBareAddress = node.children.length === 1 && label?.type === 'text' && label.value === node.url;
    if (!isBareAddress) disarmChildren(node);
    return [node];
  }

  function disarmNode(node: RootContent, parent: Parents): RootContent[] {
    switch (node.type) {
      case 'html': {
        // Templates are full of comments.
        const value = node.value.replace(/<!--(?:-?>|[\s\S]*?-->)/g, '').trim();
        if (!value) return instead();
        return instead(
          HOLDS_BLOCKS.includes(parent.type) ? { type: 'code', lang: 'html', value } : { type: 'inlineCode', value },
        );
      }
      case 'definition':
        return instead();
      case 'image':
      case 'imageReference': {
        const url = node.type === 'image' ? node.url : (definitions.get(node.identifier) ?? '');
        const label = { type: 'text', value: node.alt || 'image' } as const;
        return instead(parent.type === 'link' ? label : { type: 'link', url, children: [label] });
      }
      case 'linkReference':
        return instead({ type: 'link', url: definitions.get(node.identifier) ?? '', children: node.children });
      case 'link':
        return disarmLink(node);
      case 'code': {
        const isOdd = node.meta || (node.lang && (ACTIVE_LANGUAGES.test(node.lang) || !/^[\w+#.-]+$/.test(node.lang)));
        const value = asCode(node.value);
        return isOdd || value !== node.value
          ? instead({ type: 'code', lang: isOdd ? 'text' : node.lang, value })
          : [node];
      }
      case 'inlineCode': {
        const value = asCode(node.value).replaceAll('\n', ' ');
        before = endOf(`${before}\``);
        return value === node.value ? [node] : instead({ type: 'inlineCode', value });
      }
      case 'text': {
        // An entity can stand for an invisible character, or for the start of a marker.
        const value = asCode(node.value);
        const parts = splitText(value);
        before = endOf(before + value);
        return parts.length > 1 || value !== node.value ? instead(...parts) : [node];
      }
      case 'heading':
        if (posesAsControl(node))
          return instead({ ...node, children: [{ type: 'text', value: AGENTS_OWN }, ...node.children] });
        disarmChildren(node);
        return [node];
      default:
        if (node.type === 'break') before += ' ';
        if ('children' in node) disarmChildren(node);
        return [node];
    }
  }

  function disarmChildren(parent: Parents): void {
    parent.children = joinCode(parent.children.flatMap((child) => disarmNode(child, parent)));
    if (['paragraph', 'heading', 'tableCell'].includes(parent.type)) before += ' ';
  }

  disarmChildren(root);
  return isChanged;
}

function posesAsControl(heading: Nodes): boolean {
  const text = descendants(heading)
    .map((node) => ('value' in node ? node.value : ''))
    .join('');
  return /evidence\s+from\s+control/i.test(text) && !text.startsWith(AGENTS_OWN);
}

function endOf(text: string): string {
  return text.slice(-200);
}

/** Two code spans side by side would be read as one with other backticks. */
function joinCode<Node extends Nodes>(nodes: Node[]): Node[] {
  const joined: Node[] = [];
  for (const node of nodes.filter((each) => each.type !== 'text' || each.value !== '')) {
    const last = joined.at(-1);
    if (last?.type === 'inlineCode' && node.type === 'inlineCode') last.value += node.value;
    else joined.push(node);
  }
  return joined;
}
