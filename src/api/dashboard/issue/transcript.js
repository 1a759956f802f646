/** @import { Reply } from '../api.js' */
/** @import { Panel } from './view.js' */
import { h } from '../dom.js';
import { moment, plural } from '../format.js';
import { time } from '../parts.js';
import { poll } from '../poll.js';

/** @typedef {Reply<'logs'>['events'][number]} LogEvent */

const PAGE = 200;
const UNFOLDED_LINES = 12;
const UNFOLDED_CHARACTERS = 1200;

/** @type {Panel} What the agent says and runs. Events are only ever appended. */
export const transcript = ({ api, name, signal }) => {
  const log = h('div', { class: 'log', role: 'log', tabindex: 0, 'aria-label': 'Transcript' });
  const earlier = h('button', { class: 'plain', type: 'button', hidden: true }, 'Show from the beginning');
  const problem = h('p', { class: 'problem' });
  const element = h('section', {}, h('div', { class: 'heading' }, h('h3', {}, 'Transcript'), earlier), log, problem);
  /** @type {{ tail?: number, cursor?: string, session?: number }} */
  let place = { tail: PAGE };
  let isFollowing = true;

  const follow = () => isFollowing && log.scrollTo(0, log.scrollHeight);
  const isAtEnd = () => log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  const isSelecting = () => getSelection()?.type === 'Range' && log.contains(getSelection()?.anchorNode ?? null);
  // The first events can come before the view is shown, when there is nothing to scroll.
  const firstShown = new ResizeObserver(() => {
    if (log.clientHeight === 0) return;
    follow();
    firstShown.disconnect();
  });
  firstShown.observe(log);

  const refresh = poll({
    everyMs: 1000,
    signal,
    async look() {
      const from = place;
      const { events, cursor, more } = await api.read('logs', {
        issue: name,
        tail: from.tail,
        cursor: from.cursor,
        limit: PAGE,
      });
      if (place !== from) return;
      problem.textContent = '';
      if (from.tail) earlier.hidden = events.length < PAGE;
      const isReplay = !from.tail && !from.cursor;
      isFollowing = !isReplay && isAtEnd() && !isSelecting();
      let { session } = from;
      for (const event of events) {
        if (event.session !== session) log.append(h('p', { class: 'session' }, `Session ${event.session}`));
        session = event.session;
        log.append(entry(event));
      }
      place = { cursor, session };
      if (events.length > 0) follow();
      if (more) refresh();
    },
    onProblem(text) {
      problem.textContent = text;
    },
  });

  earlier.addEventListener('click', () => {
    place = {};
    log.replaceChildren();
    log.focus();
    earlier.hidden = true;
    refresh();
  });
  return { element };
};

/** @param {LogEvent} event */
function entry({ at, type, text, exitCode }) {
  const lines = text.trimEnd().split('\n');
  const body = h('pre', {}, lines.join('\n'));
  const isFolded =
    type === 'prompt' || (type !== 'message' && (lines.length > UNFOLDED_LINES || text.length > UNFOLDED_CHARACTERS));
  const gist = `${type === 'prompt' ? 'Prompt' : lines[0]?.slice(0, 80)} … ${plural(lines.length, 'line')}`;
  return h(
    'div',
    { class: 'event', 'data-type': type },
    type !== 'output' && time(at, moment(at).slice(-5)),
    isFolded ? h('details', {}, h('summary', {}, gist), body) : body,
    exitCode ? h('p', { class: 'problem' }, `exit code ${exitCode}`) : undefined,
  );
}
