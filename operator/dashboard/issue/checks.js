import { time } from '../components.js';
import { h } from '../dom.js';
import { dateTime } from '../format.js';
import { output } from './details.js';
import { onDemand } from './on-demand.js';

/** @import { Reply } from '../api.js' */
/** @import { IssueData, Panel } from './view.js' */

const RUNS = { atFirst: 10, most: 200 };

/** @type {Panel} Each run of the checks, the newest first. */
export const checks = ({ api, name }) => {
  const { element, update } = onDemand('Checks', draw);
  let limit = RUNS.atFirst;
  let revision = '';
  const load = () => update(`${revision} ${limit}`, () => api.read('checks', { issue: name, limit }));
  element.addEventListener('click', ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    limit = RUNS.most;
    load();
  });
  /** @param {IssueData} data */
  function show({ explained }) {
    revision = explained.revisions.checks;
    load();
  }
  return { element, show };
};

/**
 * @param {Reply<'checks'>} reply
 * @param {(key: string, atFirst: boolean) => boolean} isOpen
 */
function draw({ runs, total }, isOpen) {
  if (runs.length === 0) return undefined;
  const entries = runs.map(({ at, title, session, checks: ran }, age) => {
    const lines = ran.map(({ stage, command, outcome, passed, output: text }, index) => {
      const key = `${at} ${title} ${index}`;
      const open = isOpen(key, age === 0 && !passed);
      const summary = h(
        'summary',
        stage !== 'verify' && `${stage}: `,
        h('code', command),
        ' ',
        h('span.outcome', outcome),
      );
      const about = { open, 'data-key': key, 'data-state': passed ? 'passed' : 'failed' };
      return h('details', about, summary, text ? output(text) : h('p.quiet', 'There is no output.'));
    });
    const heading = h(
      'p.heading',
      h('strong', title, !!session && h('span.quiet', ` · session ${session}`)),
      at && time(at, dateTime(at)),
    );
    return h('li', heading, ...lines);
  });
  const isCut = total > runs.length && runs.length < RUNS.most;
  return [h('ol.runs.small', ...entries), isCut && h('button.plain', { type: 'button' }, 'Show earlier runs')];
}
