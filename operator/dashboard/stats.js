import { addressWith, daysInAddress } from './address.js';
import { h } from './dom.js';
import { duration, money, plural } from './format.js';
import { poll } from './poll.js';
import { repaint } from './repaint.js';

/** @import { Api, Reply } from './api.js' */
/** @typedef {Reply<'stats'>['total']} Figures */

const PERIODS = [7, 30, 90, 365];

/** @type {[string, (figures: Figures) => string | number][]} */
const COLUMNS = [
  ['Started', ({ started }) => started],
  ['Merged', ({ merged }) => merged],
  ['With no repair', ({ mergedWithoutRepair }) => mergedWithoutRepair],
  ['Closed unmerged', ({ closedUnmerged }) => closedUnmerged],
  ['Answered', ({ answered }) => answered],
  ['Left to a person', ({ leftToPerson }) => leftToPerson],
  ['Under way', ({ underWay }) => underWay],
  ['To pull request', ({ secondsToPullRequest }) => duration(secondsToPullRequest)],
  ['To merge', ({ secondsToMerge }) => duration(secondsToMerge)],
  ['Cost a merge', ({ costPerMergeUsd }) => (costPerMergeUsd === null ? '–' : money(costPerMergeUsd))],
];

/**
 * Whether Control pays off.
 * @param {Api} api
 * @param {AbortSignal} signal aborted when the view closes
 */
export function statsView(api, signal) {
  const [body, problem] = [h('div.figures-body'), h('p.problem')];
  const refresh = poll({
    everyMs: 10_000,
    signal,
    async load() {
      repaint(body, ...report(await api.read('stats', { days: daysInAddress() })));
      repaint(problem);
    },
    onProblem: (text) => repaint(problem, text),
  });
  addEventListener('hashchange', refresh, { signal });
  return h('section.stats', { 'aria-label': 'Is it paying off?' }, problem, body);
}

/** @param {Reply<'stats'>} stats */
function report({ days, total, repos, agents, models }) {
  const periods = PERIODS.map((each) =>
    h('a', { href: addressWith({ days: String(each) }), 'aria-current': each === days && 'true' }, `${each} days`),
  );
  const top = h('p.links', h('span.quiet', 'Issues that started in the last'), ...periods);
  if (total.started === 0) return [top, h('p.card.quiet', `No Issue has started in the last ${plural(days, 'day')}.`)];
  const reasons = total.reasons.map(({ reason, issues }) =>
    h('li', h('span', reason), h('span.quiet', plural(issues, 'Issue'))),
  );
  return [
    top,
    h(
      'dl.totals',
      ...COLUMNS.map(([name, value]) => h('div.card', h('dt.quiet.small', name), h('dd', String(value(total))))),
    ),
    table('Repository', repos),
    table('Agent', agents),
    table('Model', models),
    reasons.length > 0 && h('div.card.reasons', h('h2', 'Why Issues needed a person'), h('ol.small', ...reasons)),
    h(
      'p.quiet.small',
      'An Issue is left to a person while it is stopped or needs one. Times are medians, from the first approval. ',
      'The cost of a merge includes the work that was not merged, and is unknown if a model has no price.',
    ),
  ];
}

/**
 * @param {string} title
 * @param {Reply<'stats'>['repos']} groups
 */
function table(title, groups) {
  const names = [title, ...COLUMNS.map(([name]) => name), 'Commonest need'];
  const rows = groups.map((group) =>
    h(
      'tr',
      h('th', { scope: 'row' }, group.name),
      ...COLUMNS.map(([, value]) => h('td', String(value(group)))),
      h('td', group.reasons[0]?.reason ?? '–'),
    ),
  );
  const head = h('thead', h('tr', ...names.map((name) => h('th', { scope: 'col' }, name))));
  return h(
    'div.card.wide',
    { tabindex: 0 },
    h('table.small', { 'aria-label': `By ${title.toLowerCase()}` }, head, h('tbody', ...rows)),
  );
}
