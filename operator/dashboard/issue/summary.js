/** @import { Panel, Reading } from './view.js' */

import { linkOut, phaseBadge, withCode } from '../components.js';
import { h } from '../dom.js';
import { compact, moment, money, plural } from '../format.js';
import { repaint } from '../repaint.js';

/** @type {Panel} What the Issue is, where it stands, and what would move it on. */
export const summary = ({ workflowLink }) => {
  const element = h('section', { class: 'summary' });

  /** @param {Reading} reading */
  function show({ issue, explained }) {
    const { phase, since, place, agent, sessions, tokens, cost } = issue;
    const figures = [
      since && `since ${moment(since)}`,
      place && `place ${place}`,
      agent,
      plural(sessions, 'session'),
      `${compact(tokens)} tokens`,
      cost !== null && money(cost),
    ];
    const isWaiting = ['needs-you', 'stopped', 'blocked', 'queued', 'in-review'].includes(phase);
    repaint(
      element,
      h('h2', {}, h('bdi', {}, issue.title || issue.issue)),
      h('p', { class: 'standing' }, phaseBadge(phase), h('span', {}, figures.filter(Boolean).join(' · '))),
      h(
        'div',
        { class: 'verdict', 'data-phase': phase },
        h('p', {}, ...withCode(issue.reason)),
        isWaiting && h('p', { class: 'quiet' }, ...withCode(explained.unblock)),
      ),
      issue.note && h('p', { class: 'notice', 'data-key': 'note' }, ...withCode(issue.note)),
      h(
        'p',
        { class: 'links' },
        linkOut(issue.url, 'Issue'),
        linkOut(issue.pullRequest, 'Pull request'),
        linkOut(workflowLink(issue.workflowId), 'Workflow'),
      ),
    );
  }
  return { element, show };
};
