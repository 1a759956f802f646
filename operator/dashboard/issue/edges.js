/** @import { GraphNode } from './graph.js' */
import { svg } from '../dom.js';

const WIDEST_GAP = 18;
const MOST_WIDTH = 96;
const INSET = 7;

/**
 * The edges, as one drawing for each row of a list. A node keeps a column from its own row to its last child's.
 * @param {GraphNode[]} nodes parents first
 */
export function edges(nodes) {
  /** @type {(string | undefined)[]} */
  let columns = [];
  const rows = nodes.map(({ id, after }, row) => {
    const above = columns;
    /** @param {string | undefined} parent */
    const whileNeeded = (parent) =>
      nodes.slice(row + 1).some((later) => parent && later.after.includes(parent)) ? parent : undefined;
    columns = above.map(whileNeeded);
    const passing = columns.flatMap((held, column) => (held ? [column] : []));
    const own = [...columns, undefined].indexOf(undefined);
    columns[own] = whileNeeded(id);
    return { own, passing, parents: after.map((parent) => above.indexOf(parent)), hasChildren: !!columns[own] };
  });

  const gap = Math.min(WIDEST_GAP, MOST_WIDTH / columns.length);
  /** @param {number} column */
  const x = (column) => INSET + column * gap;
  return rows.map(({ own, passing, parents, hasChildren }) =>
    svg(
      'svg',
      { class: 'edges', width: x(columns.length - 1) + INSET, 'aria-hidden': 'true' },
      ...passing.map((column) => svg('line', { x1: x(column), y1: 0, x2: x(column), y2: '100%' })),
      ...parents.map((column) => svg('line', { class: 'edge', x1: x(column), y1: 0, x2: x(own), y2: '50%' })),
      hasChildren && svg('line', { x1: x(own), y1: '50%', x2: x(own), y2: '100%' }),
      svg('circle', { cx: x(own), cy: '50%', r: 5 }),
    ),
  );
}
