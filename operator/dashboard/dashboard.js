/** @import { Api, Reply } from './api.js' */
import { addressOf, issueInAddress } from './address.js';
import { hostsCard, queueNotices } from './board/hosts.js';
import { spendCard } from './board/spend.js';
import { WorkList } from './board/work-list.js';
import { h } from './dom.js';
import { Header } from './header.js';
import { issueView } from './issue/view.js';
import { poll } from './poll.js';
import { repaint } from './repaint.js';

/**
 * The page of someone who is signed in. Each part polls on its own, so one that fails or hangs holds up no other.
 * @param {{ api: Api, drafts: Map<string, string>, signal: AbortSignal, signOut: () => void }} options
 */
export function dashboard({ api, drafts, signal, signOut }) {
  const header = new Header(signOut);
  const notices = h('div.notices', { role: 'status' });
  const hosts = h('section.card', { 'aria-label': 'Hosts' });
  const spend = h('section.card', { 'aria-label': 'Spend' });
  const pane = h('div.pane');
  const work = new WorkList(api, () => refresh());
  const overview = h('div.overview', notices, work.element, h('div.usage', hosts, spend));
  /** @type {Reply<'about'> | undefined} */
  let about;

  const refresh = poll({
    everyMs: 2000,
    signal,
    async load() {
      about ??= await api.read('about');
      header.describe(about, api);
      const waiting = (await work.refresh())['needs-you'];
      if (!signal.aborted) document.title = waiting ? `(${waiting}) Control` : 'Control';
      header.report();
    },
    onProblem(problem) {
      // It may come back with another configuration.
      about = undefined;
      header.report(problem);
    },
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
  function route() {
    const [name, before] = [issueInAddress(), work.selected];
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
      drafts,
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
      if (key === 'Escape' && !isComposing && work.selected) location.hash = addressOf();
    },
    { signal },
  );
  queueMicrotask(route);

  return [header.element, h('main.page', overview, pane)];
}
