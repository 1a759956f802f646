/** @import { Reply } from '../api.js' */

import { withCode } from '../components.js';
import { h } from '../dom.js';
import { dateTime } from '../format.js';

/** @param {Reply<'queue'>} queue */
export function hostsCard({ hosts, running, limits, waiting }) {
  return [
    h('h2', 'Hosts'),
    h(
      'p.figure.quiet.small',
      h('strong', `${running.length} of ${limits.sessions}`),
      ` sessions running, ${waiting} waiting`,
    ),
    hosts.length === 0 ? h('p.quiet', 'No host has reported.') : h('ul.hosts.small', ...hosts.map(host)),
  ];
}

/** @param {Reply<'queue'>['hosts'][number]} host */
function host({ name, capacity, running, drained }) {
  return h(
    'li',
    { 'data-key': name },
    h('span.host', name),
    h('span.quiet', `${drained ? 'drained · ' : ''}${running} / ${capacity}`),
    h('progress', { value: running, max: capacity || 1, 'aria-label': `Slots in use on ${name}` }),
  );
}

/**
 * Whatever keeps sessions from starting.
 * @param {Reply<'queue'>} queue
 */
export function queueNotices({ paused, pausedRepos, outages }) {
  return [
    ...(paused ? ['The queue is paused. `agent-control resume` starts it again.'] : []),
    ...pausedRepos.map((repo) => `${repo} is paused. \`agent-control resume ${repo}\` starts it again.`),
    ...outages.map(({ reason, until }) => `${reason} Next try: ${dateTime(until)}.`),
  ].map((text) => h('p.notice', ...withCode(text)));
}
