/** @import { Api, Issue, Reply } from '../api.js' */
/** @import { Child } from '../dom.js' */
/** @import { GraphNode } from './graph.js' */
import { addressOf } from '../address.js';
import { facts, withCode } from '../components.js';
import { h } from '../dom.js';
import { poll } from '../poll.js';
import { repaint } from '../repaint.js';
import { controls } from './controls.js';
import { graph } from './graph.js';
import { receipt } from './receipt.js';
import { summary } from './summary.js';
import { timeline } from './timeline.js';
import { transcript } from './transcript.js';

/**
 * @typedef {object} ViewOptions
 * @property {Api} api
 * @property {string} name as owner/repo#12
 * @property {Map<string, string>} drafts
 * @property {AbortSignal} signal aborted when the view closes
 * @property {(workflowId: string) => string | undefined} workflowLink
 * @property {() => void} onCommand
 */
/** @typedef {{ issue: Issue, explained: Reply<'explain'>, node?: GraphNode }} IssueData `node` is the chosen one */
/** @typedef {ViewOptions & { choose: (node: string | undefined) => void }} PanelOptions */
/** @typedef {(options: PanelOptions) => { element: HTMLElement, show?: (data: IssueData) => void }} Panel */

/** @type {Panel[]} From top to bottom. */
const PANELS = [
  summary,
  graph,
  controls,
  section('Receipt', receipt),
  transcript,
  section('Timeline', timeline),
  section('Why', ({ explained }) => facts(explained.facts.map(({ name, value }) => [name, ...withCode(value)]))),
];

/**
 * A panel that is redrawn for each update, and hidden while `draw` gives nothing.
 * @param {string} title
 * @param {(data: IssueData) => Child} draw
 * @returns {Panel}
 */
function section(title, draw) {
  return () => {
    const element = h('section', { 'aria-label': title });
    /** @param {IssueData} data */
    function show(data) {
      const content = draw(data);
      element.hidden = !content;
      repaint(element, h('h3', title), content);
    }
    return { element, show };
  };
}

/** @param {ViewOptions} options */
export function issueView(options) {
  const { api, name, signal } = options;
  const onCommand = () => {
    refresh();
    options.onCommand();
  };
  /** @type {IssueData | undefined} */
  let latest;
  /**
   * A node that has left the graph is no longer chosen.
   * @param {IssueData} data
   * @param {string | undefined} chosen
   */
  function draw(data, chosen) {
    latest = { ...data, node: data.issue.nodes?.find(({ id }) => id === chosen) };
    for (const { show } of panels) show?.(latest);
  }
  const panels = PANELS.map((panel) => panel({ ...options, onCommand, choose: (id) => latest && draw(latest, id) }));
  const body = h('div.panels', { hidden: true }, ...panels.map(({ element }) => element));
  const problem = h('p.problem');

  const refresh = poll({
    everyMs: 2000,
    signal,
    async load() {
      const [{ issues }, explained] = await Promise.all([
        api.read('status', { issue: name }),
        api.read('explain', { issue: name }),
      ]);
      for (const issue of issues) draw({ issue, explained }, latest?.node?.id);
      body.hidden = false;
      repaint(problem);
    },
    onProblem: (text) => repaint(problem, text),
  });

  const close = h('a', { href: addressOf(), class: 'close', 'aria-keyshortcuts': 'Escape' }, 'Close');
  const top = h('div.issue-top.heading.small', h('span.quiet', name), close);
  return h('article.issue.box', { tabindex: -1, 'aria-label': name }, top, problem, body);
}
