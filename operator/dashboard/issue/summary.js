/** @import { Panel, IssueData } from './view.js' */

import { forThisPage } from '../advice.js';
import { externalLink, phaseBadge, withCode } from '../components.js';
import { h } from '../dom.js';
import { compact, dateTime, money, plural } from '../format.js';
import { repaint } from '../repaint.js';

/** @type {Panel} What the Issue is, its phase, and what would unblock it. */
export const summary = ({ api, workflowLink }) => {
  const element = h('section.summary');

  /** @param {IssueData} data */
  function show({ issue, explained }) {
    const { phase, since, place, agent, sessions, tokens, cost } = issue;
    const figures = [
      since && `since ${dateTime(since)}`,
      place && `place ${place}`,
      agent,
      plural(sessions, 'session'),
      `${compact(tokens)} tokens`,
      cost !== null && money(cost),
    ];
    const worded = api.mayWrite ? forThisPage : String;
    const isWaiting = issue.waitsForPerson || ['stopped', 'blocked', 'queued', 'in-review'].includes(phase);
    repaint(
      element,
      h('h2', h('bdi', issue.title || issue.issue)),
      h('p.meta.links.quiet', phaseBadge(phase), h('span', figures.filter(Boolean).join(' · '))),
      h(
        'div.explanation',
        { 'data-phase': phase },
        h('p', ...withCode(worded(issue.reason))),
        isWaiting && h('p.quiet.small', ...withCode(worded(explained.unblock))),
      ),
      issue.note && h('p.notice', { 'data-key': 'note' }, ...withCode(issue.note)),
      h(
        'p.links',
        issue.url !== issue.pullRequest && externalLink(issue.url, 'Issue'),
        externalLink(issue.pullRequest, 'Pull request'),
        externalLink(workflowLink(issue.workflowId), 'Workflow'),
      ),
    );
  }
  return { element, show };
};
