/** @import { Api, Reply } from './api.js' */
import { addressWith, filtersInAddress, issueInAddress, showsStats } from './address.js';
import { Filters } from './board/filters.js';
import { hostsCard, queueNotices } from './board/hosts.js';
import { spendCard } from './board/spend.js';
import { WorkList } from './board/work-list.js';
import { h } from './dom.js';
import { Header } from './header.js';
import { issueView } from './issue/view.js';
import { poll } from './poll.js';
import { repaint } from './repaint.js';
import { statsView } from './stats.js';

/**
 * The page of someone who is signed in. Each part polls on its own, so one that fails or hangs holds up no other.
 * @param {{ api: Api, signal: AbortSignal, signOut: () => void }} options
 */
export function dashboard({ api, signal, signOut }) {
  const header = new Header(signOut);
  const notices = h('div.notices', { role: 'status' });
  const hosts = h('section.card', { 'aria-label': 'Hosts' });
  const spend = h('section.card', { 'aria-label': 'Spend' });
  const pane = h('div.pane');
  const work = new WorkList(api, () => refresh());
  const filters = new Filters();
  const tabs = h('nav.tabs.links');
  const stats = h('div.figures-pane');
  const overview = h('div.overview', notices, filters.element, work.element, h('div.usage', hosts, spend));
  /** @type {Reply<'about'> | undefined} */
  let about;

  const readCount = async () => (await api.read('status', { inbox: 'true', limit: 1 })).inbox;
  /** @param {number | undefined} waiting */
  function showCount(waiting) {
    if (!signal.aborted) document.title = waiting ? `(${waiting}) Control` : 'Control';
  }
  poll({ everyMs: 30_000, whileHidden: true, signal, load: async () => showCount(await readCount()) });
  const refresh = poll({
    everyMs: 2000,
    signal,
    async load() {
      // A reload or a restart can change it.
      about = await api.read('about');
      header.describe(about, api);
      filters.describe(about);
      const listed = await work.refresh();
      const isFiltered = Object.keys(filtersInAddress()).length > 0;
      showCount(isFiltered ? await readCount() : listed);
      header.report();
    },
    onProblem: (problem) => header.report(problem),
  });
  poll({
    everyMs: 3000,
    signal,
    async load() {
      const queue = await api.read('queue');
      repaint(hosts, ...hostsCard(queue));
      repaint(notices, ...queueNotices(queue));
    },
    onProblem(problem) {
      repaint(hosts, h('h2', 'Hosts'), h('p.quiet', problem));
      repaint(notices);
    },
  });
  poll({ everyMs: 10_000, signal, load: async () => repaint(spend, ...spendCard(await api.read('spend'))) });

  let viewing = new AbortController();
  let listScroll = 0;
  /** @type {AbortController | undefined} */
  let counting;
  function route() {
    const isStats = showsStats();
    const list = addressWith({ view: '', days: '' });
    repaint(
      tabs,
      h('a', { href: list, 'aria-current': !isStats && 'page' }, 'Issues'),
      h(
        'a',
        { href: addressWith({ view: 'stats', issue: '' }), 'aria-current': isStats && 'page' },
        'Is it paying off?',
      ),
    );
    overview.hidden = isStats;
    if (isStats !== (counting !== undefined)) {
      counting?.abort();
      counting = isStats ? new AbortController() : undefined;
      stats.replaceChildren(...(counting ? [statsView(api, AbortSignal.any([signal, counting.signal]))] : []));
    }
    filters.followAddress();
    refresh();
    openIssue(isStats ? undefined : issueInAddress());
  }

  /** @param {string | undefined} name */
  function openIssue(name) {
    const before = work.selected;
    if (name === before) return;
    viewing.abort();
    viewing = new AbortController();
    if (!before) listScroll = scrollY;
    work.select(name);
    if (!name) {
      pane.replaceChildren();
      scrollTo(0, listScroll);
      return work.focus(before);
    }
    const view = issueView({
      api,
      name,
      signal: AbortSignal.any([signal, viewing.signal]),
      workflowLink: (workflowId) => about && api.workflowLink(about, workflowId),
      onCommand: refresh,
    });
    pane.replaceChildren(view);
    view.focus({ preventScroll: true });
    // On a narrow screen the Issue takes the list's place.
    if (!overview.checkVisibility()) scrollTo(0, 0);
  }
  addEventListener('hashchange', route, { signal });
  addEventListener(
    'keydown',
    ({ key, isComposing }) => {
      if (key === 'Escape' && !isComposing && work.selected) location.hash = addressWith({ issue: '' });
    },
    { signal },
  );
  queueMicrotask(route);

  return [header.element, h('main.page', tabs, overview, pane, stats)];
}
