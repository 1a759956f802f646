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
  /** @type {Map<string, boolean>} Whether each <details> is open. Once it is shown, only the reader changes that. */
  const chosen = new Map();
  /** @type {Content | undefined} */
  let content;
  /** @type {string | undefined} */
  let asked;

  /** @type {(key: string, atFirst: boolean) => boolean} */
  const isOpen = (key, atFirst) => chosen.get(key) ?? (chosen.set(key, atFirst) && atFirst);

  /** For when it is to be about something else. */
  function clear() {
    content = undefined;
    chosen.clear();
    repaint(body);
  }

  function paint() {
    const children = content && draw(content, isOpen);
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
  return { element, update, clear };
}
