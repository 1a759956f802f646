import { h } from '../dom.js';
import { dateTime, plural, spelledOut } from '../format.js';
import { onDemand } from './on-demand.js';

/** @import { Reply } from '../api.js' */
/** @import { IssueData, Panel } from './view.js' */
/** @typedef {Reply<'diff'>['files'][number]} File */

/** Files are open at first while their changed lines fit in so many. */
const OPEN_LINES = 300;
const OPEN_CHARACTERS = 40_000;
/** @type {Record<string, string>} */
const KINDS = { '+': 'added', '-': 'removed', ' ': 'same' };

/** @type {Panel} The change as a diff, or the chosen node's. */
export const change = ({ api, name }) => {
  const { element, update, clear } = onDemand('Change', draw);
  /** @type {string | undefined} */
  let node;
  /** @param {IssueData} data */
  function show({ explained, node: chosen }) {
    if (chosen?.id !== node) clear();
    node = chosen?.id;
    update(`${explained.revisions.diff} ${node}`, () => api.read('diff', { issue: name, node }));
  }
  return { element, show };
};

/**
 * @param {Reply<'diff'>} diff
 * @param {(key: string, atFirst: boolean) => boolean} isOpen
 */
function draw({ source, message, at, files, total }, isOpen) {
  const what =
    source === 'workspace' && at ? `The agent's work as of ${dateTime(at)}, not verified or published.` : message;
  const count =
    source === 'none' ? '' : ` ${files.length < total ? `The first ${files.length} of ` : ''}${plural(total, 'file')}.`;
  let room = OPEN_LINES;
  const shown = files.map((file) => {
    const size = Math.max(1, file.added + file.removed);
    const fits = size <= room && (file.patch?.length ?? 0) <= OPEN_CHARACTERS;
    if (fits) room -= size;
    return fileDiff(file, isOpen(file.path, fits));
  });
  return [h('p.quiet.small', what + count), ...shown];
}

/**
 * @param {File} file
 * @param {boolean} open
 */
function fileDiff({ path, added, removed, patch }, open) {
  const counts = h('span.counts', h('ins', `+${added}`), ' ', h('del', `−${removed}`));
  const body = h('div.lines');
  // One by one, as a long file has more lines than a call may have arguments.
  if (open) for (const line of patch === null ? [note('It is too long to show.')] : linesOf(patch)) body.append(line);
  return h('details.file.box', { open, 'data-key': path }, h('summary', h('bdi', spelledOut(path)), counts), body);
}

/** @param {string} text */
function note(text) {
  return h('div', { 'data-kind': 'note' }, spelledOut(text));
}

/** @param {string} patch */
function linesOf(patch) {
  /** @type {{ before: number, after: number } | undefined} */
  let next;
  return patch.split(/\r?\n/).flatMap((line) => {
    const [, before, after] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (before) next = { before: Number(before), after: Number(after) };
    if (!next) return /^(diff --git|index|---|\+\+\+) /.test(line) ? [] : [note(line)];
    const kind = KINDS[line.charAt(0)];
    if (!kind) return [note(line)];
    const number = kind === 'removed' ? next.before : next.after;
    if (kind !== 'added') next.before += 1;
    if (kind !== 'removed') next.after += 1;
    return [h('div', { 'data-kind': kind, 'data-line': number }, spelledOut(line.replace(/\r$/, '')))];
  });
}
