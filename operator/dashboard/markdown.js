import { externalLink } from './components.js';
import { h } from './dom.js';

/** @import { Element as Parsed } from '../../adapters/markdown/elements.ts' */
/** @import { Api } from './api.js' */
/** @import { Child } from './dom.js' */

const TAGS = /** @type {const} */ ([
  'p',
  'h4',
  'blockquote',
  'em',
  'strong',
  'del',
  'table',
  'tr',
  'td',
  'hr',
  'br',
  'code',
  'pre',
  'ol',
  'ul',
  'li',
]);

/**
 * Gives a function that shows Markdown. Control parses it, and until then it is shown as it was written.
 * @param {Api} api
 * @param {() => void} onParsed
 */
export function markdownViewer(api, onParsed) {
  /** @type {Map<string, Parsed[] | undefined>} */
  const known = new Map();
  /** @param {string} text */
  return (text) => {
    if (!known.has(text)) {
      known.set(text, undefined);
      api.parse(text).then(
        (parsed) => known.set(text, parsed) && onParsed(),
        () => known.delete(text),
      );
    }
    return h('div.markdown', ...(known.get(text)?.map(build) ?? [h('p', text)]));
  };
}

/**
 * @param {Parsed} parsed
 * @returns {Child}
 */
function build(parsed) {
  if (typeof parsed === 'string') return parsed;
  const children = parsed.children.map(build);
  const tag = TAGS.find((each) => each === parsed.tag);
  if (tag) return h(tag, { start: parsed.start }, ...children);
  const text = h('span', ...children);
  return externalLink(parsed.href, text) ?? text;
}
