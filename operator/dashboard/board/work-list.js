/** @import { Api, Issue } from '../api.js' */
/** @import { Group, Listing } from './groups.js' */
import { addressOf } from '../address.js';
import { phaseBadge, time, withCode } from '../components.js';
import { h } from '../dom.js';
import { age, compact, money } from '../format.js';
import { repaint } from '../repaint.js';
import { GROUPS, readGroups } from './groups.js';

const SHOWN_AT_FIRST = 10;
const SHOWN_MORE = 50;

/** The Issues by group, with what needs a person first. */
export class WorkList {
  element = h('div.work');
  /** @type {string | undefined} */
  selected;
  #api;
  /** @type {Listing | undefined} */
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

  async refresh() {
    this.#listing = await readGroups(this.#api, (group) => this.#wantedOf(group));
    this.#paint();
    return this.#listing.counts;
  }

  /** @param {string | undefined} issue */
  select(issue) {
    this.selected = issue;
    this.#paint();
  }

  /** @param {string | undefined} issue */
  focus(issue) {
    this.#rows()
      .find(({ hash }) => hash === addressOf(issue))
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
    if (listing.issues.length === 0) repaint(this.element, welcome());
    else repaint(this.element, ...GROUPS.map((group) => this.#section(group, listing)));
  }

  /**
   * @param {Group} group
   * @param {Listing} listing
   */
  #section(group, { issues, counts }) {
    const { name, phases, whenEmpty } = group;
    const total = phases.reduce((sum, phase) => sum + (counts[phase] ?? 0), 0);
    if (total === 0 && !whenEmpty) return undefined;
    const shown = issues
      .filter(({ phase }) => phases.includes(phase))
      .sort((a, b) => (a.place ?? Number.MAX_SAFE_INTEGER) - (b.place ?? Number.MAX_SAFE_INTEGER))
      .slice(0, this.#wantedOf(group));
    const left = total - shown.length;
    return h(
      'section',
      { 'aria-label': name, 'data-key': name },
      h('h2', name, total > 0 && h('span.count', String(total))),
      total === 0
        ? h('p.none.box.quiet', whenEmpty)
        : h('ul.rows.box', ...shown.map((issue) => row(issue, issue.issue === this.selected))),
      left > 0 && h('button.plain.more', { value: name }, `Show ${Math.min(left, SHOWN_MORE)} more`),
    );
  }
}

/**
 * @param {Issue} issue
 * @param {boolean} isOpen
 */
function row({ issue, workflowId, title, phase, reason, since, place, agent, tokens, cost }, isOpen) {
  const figures = [place && `place ${place}`, agent, tokens && `${compact(tokens)} tokens`, cost && money(cost)];
  return h(
    'li',
    { 'data-key': workflowId, 'data-phase': phase },
    h(
      'a.row',
      { href: addressOf(issue), 'aria-current': isOpen && 'true' },
      h('span.name', h('bdi.title.clip', title), h('span.ref.clip.quiet.tiny', issue)),
      h('span.state', phaseBadge(phase), since && time(since, age(since))),
      h('span.reason.clip.quiet.small', ...withCode(reason)),
      h('span.figures.quiet.tiny', figures.filter(Boolean).join(' · ')),
    ),
  );
}

function welcome() {
  const advice = 'Label an Issue on GitHub, or run `agent-control submit`, and it shows here.';
  return h('div.card.welcome.quiet', h('h2', 'No work yet'), h('p', ...withCode(advice)));
}
