/** @import { Reading } from './view.js' */

import { time, withCode } from '../components.js';
import { h } from '../dom.js';
import { moment } from '../format.js';

/** @param {Reading} reading */
export function timeline({ explained }) {
  const entries = explained.timeline.map(({ at, phase, text }, index) => {
    const twins = explained.timeline.slice(0, index).filter((other) => other.at === at).length;
    return h(
      'li',
      { 'data-key': `${at} ${twins}`, 'data-phase': phase },
      time(at, moment(at)),
      h('p', {}, phase && h('strong', {}, phase.replace('-', ' ')), ' ', ...withCode(text)),
    );
  });
  return entries.length > 0 && h('ol', { class: 'timeline' }, ...entries);
}
