/** @import { Issue } from '../api.js' */
/** @import { Panel, IssueData } from './view.js' */
import { h } from '../dom.js';
import { repaint } from '../repaint.js';
import { edges } from './edges.js';

/** @typedef {NonNullable<Issue['nodes']>[number]} GraphNode */

/** @type {Panel} A work graph, as a list with its edges beside it. Each row chooses its node. */
export const graph = ({ choose }) => {
  const element = h('section.graph', { 'aria-label': 'Work graph' });
  element.addEventListener('click', ({ target }) => {
    const button = target instanceof Element ? target.closest('button') : null;
    if (button) choose(button.ariaPressed === 'true' ? undefined : button.value || undefined);
  });

  /** @param {IssueData} data */
  function show({ issue: { nodes = [] }, node: chosen }) {
    element.hidden = nodes.length === 0;
    const drawings = edges(nodes);
    const whole = { class: 'plain', type: 'button', 'aria-pressed': String(!chosen), 'data-key': 'whole' };
    repaint(
      element,
      h('div.heading', h('h3', 'Work graph'), h('button', whole, 'Whole Issue')),
      h('ol', ...nodes.map((node, index) => row(node, node.id === chosen?.id, drawings[index]))),
    );
  }
  return { element, show };
};

/**
 * The drawing only repeats the text, so screen readers skip it.
 * @param {GraphNode} node
 * @param {boolean} isChosen
 * @param {Element | undefined} drawing
 */
function row({ id, role, agent, state, after }, isChosen, drawing) {
  const about = [role, agent, after.length > 0 && `after ${after.join(', ')}`].filter(Boolean).join(' · ');
  return h(
    'li',
    { 'data-key': `node ${id}`, 'data-state': state },
    drawing,
    h(
      'button',
      { type: 'button', value: id, 'aria-pressed': String(isChosen) },
      h('strong', id),
      h('span.tag', state.replace('-', ' ')),
      h('span.quiet.tiny', about),
    ),
  );
}
