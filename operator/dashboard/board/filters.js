import { addressWith, filtersInAddress } from '../address.js';
import { h } from '../dom.js';
import { repaint } from '../repaint.js';

/** @import { Phase, Reply } from '../api.js' */

const TYPING_MS = 200;
/** @type {Phase[]} */
const PHASES = ['needs-you', 'working', 'verifying', 'merging', 'queued', 'blocked', 'in-review', 'done', 'stopped'];

/** The search field and the filters. Their state is the address. */
export class Filters {
  #search = h('input', {
    type: 'search',
    maxlength: 200,
    placeholder: 'Search by title or number',
    'aria-label': 'Search',
  });
  #repo = h('select', { 'aria-label': 'Repository' });
  #phase = h('select', { 'aria-label': 'Phase' });
  #agent = h('select', { 'aria-label': 'Agent' });
  element = h('div.filters.small', { role: 'search' }, this.#search, this.#repo, this.#phase, this.#agent);
  /** @type {Pick<Reply<'about'>, 'repos' | 'agents'>} */
  #about = { repos: [], agents: [] };

  constructor() {
    let typing = 0;
    const address = () =>
      addressWith({
        search: this.#search.value.trim(),
        repo: this.#repo.value,
        phase: this.#phase.value,
        agent: this.#agent.value,
      });
    this.element.addEventListener('input', ({ target }) => {
      clearTimeout(typing);
      // Back should undo a filter, and not each letter.
      if (target === this.#search) typing = window.setTimeout(() => location.replace(address()), TYPING_MS);
      else location.hash = address();
    });
  }

  /** @param {Reply<'about'>} about */
  describe(about) {
    this.#about = about;
    this.#showChoices();
  }

  followAddress() {
    const { search = '' } = filtersInAddress();
    if (document.activeElement !== this.#search) this.#search.value = search;
    this.#showChoices();
  }

  #showChoices() {
    const { repo, phase, agent } = filtersInAddress();
    offer(this.#repo, 'All repositories', this.#about.repos, repo);
    offer(this.#phase, 'All phases', PHASES, phase);
    offer(this.#agent, 'All agents', this.#about.agents, agent);
  }
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} all
 * @param {string[]} choices
 * @param {string} [chosen] an address may name one that is no longer configured
 */
function offer(select, all, choices, chosen = '') {
  repaint(select, ...[...new Set(['', ...choices, chosen])].map((value) => h('option', { value }, value || all)));
  if (select.value !== chosen) select.value = chosen;
}
