// What a person reads before deciding.
import { h } from '../dom.js';
import { spelledOut } from '../format.js';

/** @import { IssueData } from './view.js' */

/** @param {IssueData} data */
export function question({ explained, markdown }) {
  return explained.question && markdown(explained.question);
}

/** @param {IssueData} data */
export function agentSays({ explained: { blocker, answer }, markdown }) {
  const words = blocker?.agentSays ?? answer;
  return words && markdown(words);
}

/** @param {IssueData} data */
export function blockerOutput({ explained: { blocker } }) {
  return blocker?.output && output(blocker.output);
}

/** @param {IssueData} data */
export function plan({ explained, markdown }) {
  if (!explained.plan) return undefined;
  const { version, state, text } = explained.plan;
  const summary = h('summary', `Version ${version}, ${state}`);
  return h('details', { open: state !== 'approved', 'data-key': `${version} ${state}` }, summary, markdown(text));
}

/** @param {IssueData} data */
export function effects({ explained }) {
  const waiting = explained.actions.flatMap(({ subject, objective }) =>
    objective ? [h('li', h('strong', subject), h('p.said', spelledOut(objective)))] : [],
  );
  return waiting.length > 0 && h('ul.kept.small', ...waiting);
}

/** @param {IssueData} data */
export function kept({ issue: { keptMessages = 0 }, explained }) {
  const messages = explained.kept.map(({ by, node, text }) =>
    h('li', h('p.quiet.tiny', `From ${by}${node ? `, for ${node}` : ''}`), h('p.said', text)),
  );
  const unread = keptMessages - messages.length;
  if (unread > 0) messages.push(h('li.quiet', `${unread} in Temporal, until GitHub answers.`));
  return messages.length > 0 && h('ul.kept.small', ...messages);
}

/** @param {IssueData} data */
export function evidence({ explained, markdown }) {
  return explained.evidence && markdown(explained.evidence);
}

/** @param {IssueData} data */
export function notes({ explained, markdown }) {
  return explained.notes && markdown(explained.notes);
}

/** @param {string} text of a command */
export function output(text) {
  return h('pre.output.box', { tabindex: 0 }, spelledOut(text.trimEnd()));
}
