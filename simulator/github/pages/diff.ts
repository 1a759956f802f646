import { plural } from '../../../core/wording/text.ts';
import type { ChangedFile } from '../git/history.ts';
import { html, type Markup } from './html.ts';
import { box, section } from './parts.ts';

const MAX_FILES = 300;
const MAX_LINES = 2000;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

function numbered(lines: string[]): Markup[] {
  let [before, after] = [0, 0];
  return lines.map((line) => {
    const hunk = HUNK.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (line.startsWith('+')) return html`<i></i><i>${after++}</i><ins>${line}</ins>`;
    if (line.startsWith('-')) return html`<i>${before++}</i><i></i><del>${line}</del>`;
    if (line.startsWith(' ')) return html`<i>${before++}</i><i>${after++}</i><span>${line}</span>`;
    return html`<span class="muted">${line}</span>`;
  });
}

function leftOut(count: number, noun: string): Markup | false {
  return count > 0 && html`<p class="muted">The plain diff has ${plural(count, `more ${noun}`)}.</p>`;
}

export function patchLines(patch: string): Markup {
  const lines = patch.split('\n');
  return html`<div class="diff">${numbered(lines.slice(0, MAX_LINES))}</div>${leftOut(lines.length - MAX_LINES, 'line')}`;
}

function fileBox({ filename, previous_filename: former, status, additions, deletions, patch }: ChangedFile): Markup {
  const name = html`${former && html`<code>${former}</code> → `}<code>${filename}</code>`;
  const counts = html`<span class="good">+${additions}</span> <span class="bad">−${deletions}</span>`;
  const content = patch ? patchLines(patch) : html`<p class="muted">No lines to show.</p>`;
  return box(html`${name} <span class="muted">${status}</span> ${counts}`, content);
}

/** `url` is the page's own. */
export function filesSection(files: ChangedFile[], url: string): Markup {
  return section('files', 'Files changed', [
    html`<p>${plural(files.length, 'file')} · <a href="${url}.diff">Plain diff</a></p>`,
    files.slice(0, MAX_FILES).map(fileBox),
    leftOut(files.length - MAX_FILES, 'file'),
  ]);
}
