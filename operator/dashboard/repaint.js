/** @import { Child } from './dom.js' */
import { nodesOf } from './dom.js';

/**
 * Makes a region look like `children` by changing only what differs, so that focus, selection, scroll and open
 * <details> survive. An element with a `data-key`, unique in the region, is reused wherever it moves.
 * Listeners on `children` are not carried over: listen on the region.
 * @param {Element} region
 * @param {Child[]} children
 */
export function repaint(region, ...children) {
  const restore = rememberFocus();
  const keyed = new Map([...region.querySelectorAll('[data-key]')].map((element) => [keyOf(element), element]));
  reconcile(region, nodesOf(children), keyed);
  restore();
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute('data-key') : null;
}

/**
 * @param {Node} parent
 * @param {Node[]} wanted
 * @param {Map<string | null, Element>} keyed
 */
function reconcile(parent, wanted, keyed) {
  const unkeyed = [...parent.childNodes].filter((node) => keyOf(node) === null);
  const next = wanted.map((model) => {
    const old = keyOf(model) === null ? unkeyed.shift() : keyed.get(keyOf(model));
    const node = old?.nodeName === model.nodeName ? old : model.cloneNode();
    if (node instanceof Element && model instanceof Element) {
      copyAttributes(model, node);
      reconcile(node, [...model.childNodes], keyed);
    } else if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return node;
  });
  const kept = new Set(next);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  for (const [index, node] of next.entries()) {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  }
}

/**
 * @param {Element} model
 * @param {Element} element
 */
function copyAttributes(model, element) {
  for (const { name } of [...element.attributes]) {
    // Whether a <details> is open is the reader's choice.
    if (name !== 'open' && !model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name !== 'open' && element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/** A browser drops the focus and the selection of an element that moves, as a row does when its phase changes. */
function rememberFocus() {
  const focused = document.activeElement;
  const selection = getSelection();
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0, isCollapsed } = selection ?? {};
  const texts = () => [anchorNode, focusNode].map((node) => node?.isConnected && node.textContent).join();
  const selectedIn = isCollapsed ? undefined : texts();
  return () => {
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
    const hasMoved = selection?.anchorNode !== anchorNode || selection?.focusNode !== focusNode;
    if (hasMoved && anchorNode && focusNode && selectedIn === texts())
      selection?.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  };
}
