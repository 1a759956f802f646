/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */
/** @typedef {[first?: Attributes | Child, ...children: Child[]]} Content */

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Content} content
 */
function fill(element, [first, ...children]) {
  const isChild = !first || typeof first === 'string' || first instanceof Node;
  for (const [name, value] of Object.entries(isChild ? {} : first)) {
    if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...nodesOf([isChild && first, ...children]));
  return element;
}

/**
 * Makes an element. A string becomes a text node, so nothing on the page is ever parsed as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector a tag and its classes, as `p.quiet.small`
 * @param {Content} content
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(/** @type {Tag} */ (tag));
  element.classList.add(...classes);
  return fill(element, content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Content} content
 */
export function svg(tag, ...content) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), content);
}

/** @param {Child[]} children */
export function nodesOf(children) {
  return children.flatMap((child) => (child ? [typeof child === 'string' ? new Text(child) : child] : []));
}
