/** @import { Api, Issue } from '../api.js' */
/** @import { Group, Listed } from './groups.js' */
import { addressWith, filtersInAddress } from '../address.js';
import { forThisPage } from '../advice.js';
import { phaseBadge, time, withCode } from '../components.js';
import { h } from '../dom.js';
import { age, compact, money } from '../format.js';
import { repaint } from '../repaint.js';
import { readGroups } from './groups.js';

const SHOWN_AT_FIRST = 10;
const SHOWN_MORE = 50;

/** The Issues by group, with what needs a person first. */
export class WorkList {
  element = h('div.work');
  /** @type {string | undefined} */
  selected;
  #api;
  #isFiltered = false;
  /** @type {Listed[] | undefined} */
  #listing;
  /** @type {Map<string, number>} */
  #wanted = new Map();

  /**
   * @param {Api} api
   * @param {() => void} onMoreWanted
   */
  constructor(api, onMoreWanted) {
    this.#api = api;
    this.element.addEventListener('click', ({ target }) => {
      if (!(target instanceof HTMLButtonElement)) return;
      const rows = [...(target.closest('section')?.querySelectorAll('a') ?? [])];
      this.#wanted.set(target.value, rows.length + SHOWN_MORE);
      // The button may go, and the next Tab should reach the first of the new rows.
      rows.at(-1)?.focus({ preventScroll: true });
      onMoreWanted();
    });
    this.element.addEventListener('keydown', (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const rows = this.#rows();
      const row = step && rows[rows.findIndex((each) => each.matches(':focus')) + step];
      if (!row || !(event.target instanceof HTMLAnchorElement)) return;
      event.preventDefault();
      row.focus();
    });
  }

  /** Returns how many wait for a person. */
  async refresh() {
    const filter = filtersInAddress();
    this.#listing = await readGroups(this.#api, filter, (group) => this.#wantedOf(group));
    this.#isFiltered = Object.keys(filter).length > 0;
    this.#paint();
    return this.#listing[0]?.total;
  }

  /** @param {string | undefined} issue */
  select(issue) {
    this.selected = issue;
    this.#paint();
  }

  /** @param {string | undefined} issue */
  focus(issue) {
    this.#rows()
      .find(({ hash }) => hash === addressWith({ issue }))
      ?.focus();
  }

  #rows() {
    return [...this.element.querySelectorAll('a')];
  }

  /** @param {Group} group */
  #wantedOf({ name }) {
    return this.#wanted.get(name) ?? SHOWN_AT_FIRST;
  }

  #paint() {
    const listing = this.#listing;
    if (!listing) return;
    if (listing.some(({ total }) => total > 0))
      repaint(this.element, ...listing.map((listed) => this.#section(listed)));
    else repaint(this.element, this.#isFiltered ? h('p.none.box.quiet', 'No Issue matches.') : welcome());
  }

  /** @param {Listed} listed */
  #section({ group, issues, total }) {
    const { name, whenEmpty } = group;
    if (total === 0 && (!whenEmpty || this.#isFiltered)) return undefined;
    const shown = issues
      .toSorted((a, b) => (a.place ?? Number.MAX_SAFE_INTEGER) - (b.place ?? Number.MAX_SAFE_INTEGER))
      .slice(0, this.#wantedOf(group));
    const left = total - shown.length;
    return h(
      'section',
      { 'aria-label': name, 'data-key': name },
      h('h2', name, total > 0 && h('span.count', String(total))),
      total === 0
        ? h('p.none.box.quiet', whenEmpty)
        : h('ul.rows.box', ...shown.map((issue) => row(issue, issue.issue === this.selected, this.#api.mayWrite))),
      left > 0 && h('button.plain.more', { value: name }, `Show ${Math.min(left, SHOWN_MORE)} more`),
    );
  }
}

/**
 * @param {Issue} issue
 * @param {boolean} isOpen
 * @param {boolean} mayWrite
 */
function row({ issue, workflowId, title, phase, reason, since, place, agent, tokens, cost }, isOpen, mayWrite) {
  const figures = [place && `place ${place}`, agent, tokens && `${compact(tokens)} tokens`, cost && money(cost)];
  return h(
    'li',
    { 'data-key': workflowId, 'data-phase': phase },
    h(
      'a.row',
      { href: addressWith({ issue }), 'aria-current': isOpen && 'true' },
      h('span.name', h('bdi.title.clip', title), h('span.ref.clip.quiet.tiny', issue)),
      h('span.state', phaseBadge(phase), since && time(since, age(since))),
      h('span.reason.clip.quiet.small', ...withCode(mayWrite ? forThisPage(reason) : reason)),
      h('span.figures.quiet.tiny', figures.filter(Boolean).join(' · ')),
    ),
  );
}

function welcome() {
  const advice = 'Label an Issue on GitHub, or run `agent-control submit`, and it shows here.';
  return h('div.card.welcome.quiet', h('h2', 'No work yet'), h('p', ...withCode(advice)));
}
