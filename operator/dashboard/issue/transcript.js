/** @import { Panel, IssueData } from './view.js' */
import { h } from '../dom.js';
import { poll } from '../poll.js';
import { repaint } from '../repaint.js';
import { eventEntry } from './event.js';

const PAGE = 200;

/** @type {Panel} What the agent says and runs. Events are only ever appended. */
export const transcript = ({ api, name, signal }) => {
  const log = h('div.log.box.small', { role: 'log', tabindex: 0, 'aria-label': 'Transcript' });
  const earlier = h('button.plain', { type: 'button', hidden: true }, 'Show from the beginning');
  const problem = h('p.problem');
  const title = h('h3', 'Transcript');
  const element = h('section', h('div.heading', title, earlier), log, problem);
  /** @type {string | undefined} */
  let node;
  /** @type {{ tail?: number, cursor?: string, session?: number }} */
  let position = { tail: PAGE };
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
    async load() {
      const from = position;
      const { events, cursor, more } = await api.read('logs', {
        issue: name,
        node,
        tail: from.tail,
        cursor: from.cursor,
        limit: PAGE,
      });
      if (position !== from) return;
      problem.textContent = '';
      if (from.tail) earlier.hidden = events.length < PAGE;
      const isReplay = !from.tail && !from.cursor;
      isFollowing = !isReplay && isAtEnd() && !isSelecting();
      let { session } = from;
      for (const event of events) {
        if (event.session !== session) log.append(h('p.session.quiet', `Session ${event.session}`));
        session = event.session;
        log.append(eventEntry(event));
      }
      position = { cursor, session };
      if (events.length > 0) follow();
      if (more) refresh();
    },
    onProblem(text) {
      problem.textContent = text;
    },
  });

  /** @param {typeof position} start */
  function readAgain(start) {
    position = start;
    log.replaceChildren();
    earlier.hidden = true;
    refresh();
  }
  earlier.addEventListener('click', () => {
    log.focus();
    readAgain({});
  });

  /** @param {IssueData} data */
  function show({ issue, node: chosen }) {
    const heading = chosen
      ? `Transcript of ${chosen.id}`
      : issue.nodes
        ? 'Transcript of the coordinator'
        : 'Transcript';
    repaint(title, heading);
    log.ariaLabel = heading;
    if (chosen?.id === node) return;
    node = chosen?.id;
    readAgain({ tail: PAGE });
  }
  return { element, show };
};
