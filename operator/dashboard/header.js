/** @import { Api, Reply } from './api.js' */

import { brand, externalLink } from './components.js';
import { h } from './dom.js';
import { dateTime } from './format.js';
import { repaint } from './repaint.js';

/** The bar at the top, and under it the notice that Control does not answer. */
export class Header {
  #repos = h('p.repos.clip.quiet');
  #links = h('div.links');
  #connection = h('span.connection.quiet', 'Connecting');
  #problem = h('div', { role: 'alert' });
  /** @type {number | undefined} */
  #answeredAt;

  /** @param {() => void} signOut */
  constructor(signOut) {
    const leave = h('button.plain', { type: 'button' }, 'Sign out');
    leave.addEventListener('click', signOut);
    const bar = h('div.bar.small', brand(), this.#repos, this.#connection, this.#links, leave);
    this.element = h('header.top', bar, this.#problem);
  }

  /**
   * @param {Reply<'about'>} about
   * @param {Api} api
   */
  describe(about, api) {
    repaint(this.#repos, about.repos.join(' · '));
    repaint(
      this.#links,
      !api.mayWrite && h('span.tag', 'Read-only'),
      externalLink(api.workflowLink(about), 'Temporal'),
    );
  }

  /** @param {string} [problem] none when Control has just answered */
  report(problem) {
    if (!problem) this.#answeredAt = Date.now();
    const stale = this.#answeredAt ? ` This page was last updated at ${dateTime(this.#answeredAt)}.` : '';
    this.#connection.dataset.state = problem ? 'down' : 'live';
    repaint(this.#connection, problem ? 'Not live' : 'Live');
    repaint(this.#problem, problem && h('p.outage', `${problem}${stale} Trying again.`));
  }
}
