/** @import { IssueData } from './view.js' */

import { time, withCode } from '../components.js';
import { h } from '../dom.js';
import { dateTime } from '../format.js';

/** @param {IssueData} data */
export function timeline({ explained }) {
  const entries = explained.timeline.map(({ at, phase, text, isFailure, message }, index) => {
    const sameTime = explained.timeline.slice(0, index).filter((other) => other.at === at).length;
    return h(
      'li',
      { 'data-key': `${at} ${sameTime}`, 'data-phase': phase, 'data-state': isFailure && 'failed' },
      time(at, dateTime(at)),
      h(
        'p',
        phase && h('strong', phase.replace('-', ' ')),
        ' ',
        ...withCode(text),
        message && ' ',
        message && h('span.tag', message),
      ),
    );
  });
  return entries.length > 0 && h('ol.timeline.small', ...entries);
}
