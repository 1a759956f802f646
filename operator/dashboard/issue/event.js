/** @import { Reply } from '../api.js' */

import { time } from '../components.js';
import { h } from '../dom.js';
import { dateTime, plural } from '../format.js';

/** @typedef {Reply<'logs'>['events'][number]} LogEvent */

const MAX_OPEN_LINES = 12;
const MAX_OPEN_CHARACTERS = 1200;

/**
 * One event of a transcript.
 * @param {LogEvent} event
 */
export function eventEntry(event) {
  const { at, type, text, exitCode } = event;
  return h(
    'div.event',
    { 'data-type': type },
    type !== 'output' && time(at, dateTime(at).slice(-5)),
    type === 'message' ? h('pre', ...message(text)) : collapsedIfLong(event),
    exitCode ? h('p.problem.tiny', `exit code ${exitCode}`) : undefined,
  );
}

/** @param {string} text a session's last one is its result, in JSON */
function message(text) {
  try {
    const { status, summary, question } = JSON.parse(text);
    const words = [summary, question].filter((each) => each && typeof each === 'string');
    if (typeof status === 'string' && words.length > 0) return [h('strong', `${status}: `), words.join('\n')];
  } catch {
    // Most messages are prose.
  }
  return [text.trimEnd()];
}

/** @param {LogEvent} event */
function collapsedIfLong({ type, text }) {
  const lines = text.trimEnd().split('\n');
  const body = h('pre', lines.join('\n'));
  if (type !== 'prompt' && lines.length <= MAX_OPEN_LINES && text.length <= MAX_OPEN_CHARACTERS) return body;
  const label = type === 'prompt' ? 'Prompt,' : `${lines[0]?.slice(0, 80)} …`;
  return h('details', h('summary', `${label} ${plural(lines.length, 'line')}`), body);
}
