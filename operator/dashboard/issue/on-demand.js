import { messageOf } from '../api.js';
import { h } from '../dom.js';
import { repaint } from '../repaint.js';

/** @import { Child } from '../dom.js' */

/**
 * A section whose content is too large to poll. It is read again when its revision changes.
 * @template Content
 * @param {string} title
 * @param {(content: Content, isOpen: (key: string, atFirst: boolean) => boolean) => Child[] | undefined} draw
 */
export function onDemand(title, draw) {
  const [body, problem] = [h('div'), h('p.problem.small')];
  const element = h('section', { 'aria-label': title, hidden: true }, h('h3', title), problem, body);
  /** @type {Map<string, boolean>} The <details> that the reader has opened or closed. */
  const chosen = new Map();
  /** @type {Content | undefined} */
  let content;
  /** @type {string | undefined} */
  let asked;

  function paint() {
    const children = content && draw(content, (key, atFirst) => chosen.get(key) ?? atFirst);
    element.hidden = !children && !problem.textContent;
    repaint(body, ...(children ?? []));
  }
  body.addEventListener('click', ({ target }) => {
    const details = target instanceof Element ? target.closest('summary')?.parentElement : undefined;
    if (!(details instanceof HTMLDetailsElement)) return;
    chosen.set(details.dataset.key ?? '', !details.open);
    // After the browser has opened or closed it.
    setTimeout(paint);
  });

  /**
   * @param {string} revision
   * @param {() => Promise<Content>} read
   */
  async function update(revision, read) {
    if (revision === asked) return;
    asked = revision;
    try {
      const found = await read();
      if (asked !== revision) return;
      content = found;
      repaint(problem);
    } catch (error) {
      if (asked !== revision) return;
      asked = undefined;
      repaint(problem, messageOf(error));
    }
    paint();
  }
  return { element, update };
}
