/** @import { Api, Issue, Reply } from '../api.js' */
/** @import { Child } from '../dom.js' */
/** @import { GraphNode } from './graph.js' */
import { addressWith } from '../address.js';
import { facts, withCode } from '../components.js';
import { h } from '../dom.js';
import { markdownViewer } from '../markdown.js';
import { poll } from '../poll.js';
import { repaint } from '../repaint.js';
import { change } from './change.js';
import { checks } from './checks.js';
import { controls } from './controls.js';
import * as details from './details.js';
import { graph } from './graph.js';
import { receipt } from './receipt.js';
import { summary } from './summary.js';
import { timeline } from './timeline.js';
import { transcript } from './transcript.js';

/**
 * @typedef {object} ViewOptions
 * @property {Api} api
 * @property {string} name as owner/repo#12
 * @property {AbortSignal} signal aborted when the view closes
 * @property {(workflowId: string) => string | undefined} workflowLink
 * @property {() => void} onCommand
 */
/** @typedef {{ issue: Issue, explained: Reply<'explain'>, node?: GraphNode, markdown: (text: string) => HTMLElement }} IssueData `node` is the chosen one */
/** @typedef {ViewOptions & { choose: (node: string | undefined) => void }} PanelOptions */
/** @typedef {(options: PanelOptions) => { element: HTMLElement, show?: (data: IssueData) => void }} Panel */

/** @type {Panel[]} From top to bottom. */
const PANELS = [
  summary,
  section('Question', details.question),
  section('The agent says', details.agentSays),
  section('Detail', details.blockerOutput),
  section('Plan', details.plan),
  graph,
  section('Effects to approve', details.effects),
  controls,
  section('Kept for the agent', details.kept),
  section('Receipt', receipt),
  section('Evidence', details.evidence),
  change,
  checks,
  transcript,
  section('Notes', details.notes),
  section('Timeline', timeline),
  section('Why', ({ explained }) =>
    facts(
      explained.facts
        .filter(({ name }) => name !== 'The agent says')
        .map(({ name, value }) => [name, ...withCode(value)]),
    ),
  ),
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
  const markdown = markdownViewer(api, () => latest && draw(latest, latest.node?.id));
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
      for (const issue of issues) draw({ issue, explained, markdown }, latest?.node?.id);
      body.hidden = false;
      repaint(problem);
    },
    onProblem: (text) => repaint(problem, text),
  });

  const close = h('a', { href: addressWith({ issue: '' }), class: 'close', 'aria-keyshortcuts': 'Escape' }, 'Close');
  addEventListener('hashchange', () => close.setAttribute('href', addressWith({ issue: '' })), { signal });
  const top = h('div.issue-top.heading.small', h('span.quiet', name), close);
  return h('article.issue.box', { tabindex: -1, 'aria-label': name }, top, problem, body);
}
