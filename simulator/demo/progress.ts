import type { AgentEvent } from '../../adapters/agents/agent.ts';
import type { Screen, Style } from '../../adapters/screen.ts';
import { readResult } from '../../adapters/store/results.ts';
import { readEvents } from '../../adapters/store/transcripts.ts';
import { type Graph, type GraphNode, statesOf } from '../../core/graph/state.ts';
import type { Verdict } from '../../core/issue/state.ts';
import type { IssueStatus, Phase } from '../../core/messages.ts';
import { keys } from '../../core/store-keys.ts';
import type { StoredIssue } from './scenario.ts';

const STYLES: Partial<Record<Phase, Style>> = {
  'in-review': 'green',
  done: 'green',
  'needs-you': 'red',
  stopped: 'red',
};

/** Every session passes through the queue, so that is shown only when it stays there. */
const SHOW_QUEUED_AFTER_MS = 3000;

interface Excerpt {
  node?: string;
  /** The key of the first chunk to leave out. */
  before?: string;
  screen?: Pick<Screen, 'detail'>;
}

/** The function returned prints what has happened since its last call, from the Issue's status and the store. */
export function progressPrinter(stored: StoredIssue, progress: Screen): (status: IssueStatus) => Promise<void> {
  const { issue, store, records } = stored;
  const shown = new Set<string>();
  const isNew = (name: string): boolean => !shown.has(name) && !!shown.add(name);
  let lastNamed: string | undefined;
  let current = { text: '', since: 0, isShown: false };

  function showPhase({ phase, reason }: IssueStatus): void {
    const text = `${phase} ${reason}`;
    if (text !== current.text) current = { text, since: Date.now(), isShown: false };
    if (current.isShown || (phase === 'queued' && Date.now() < current.since + SHOW_QUEUED_AFTER_MS)) return;
    current.isShown = true;
    progress.step(phase, reason, STYLES[phase]);
  }

  async function showTranscript({ node, before, screen = progress }: Excerpt): Promise<void> {
    for (const { key } of await store.list(keys.transcripts(issue, node))) {
      if ((before && key >= before) || !isNew(key)) continue;
      for (const event of await readEvents(store, key)) showEvent(event, screen);
    }
  }

  /** Nodes run in parallel, so one is named again when its output resumes. */
  async function showNode({ spec: { id, role, agent, objective, write }, result }: GraphNode): Promise<void> {
    if (isNew(`start of ${id}`)) {
      const bounds = write.length > 0 ? `may write ${write.join(', ')}` : 'may change nothing';
      progress.step(id, `starts: ${objective} (${role}, ${agent}, ${bounds})`);
      lastNamed = id;
    }
    const detail: Screen['detail'] = (text, ...options) => {
      if (!text.trim()) return;
      if (lastNamed !== id) progress.step(id, 'continues:');
      lastNamed = id;
      progress.detail(text, ...options);
    };
    await showTranscript({ node: id, screen: { detail } });
    if (!result || !isNew(`end of ${id}`)) return;
    progress.step(id, `${result.outcome}: ${result.reason}`, result.outcome === 'passed' ? 'green' : 'red');
    lastNamed = undefined;
  }

  async function showGraph(graph: Graph): Promise<void> {
    const states = statesOf(graph);
    for (const node of graph.nodes) if (states.get(node.spec.id) === 'running' || node.result) await showNode(node);
  }

  async function showResult(attempt: number): Promise<void> {
    const { status, summary, question } = (await readResult({ store }, issue, attempt)) ?? {};
    if (summary) progress.step('agent says', summary);
    if (status !== 'done' && question) progress.step('agent asks', question, 'yellow');
  }

  async function showVerdict({ sha, passed, checks, rejection }: Verdict): Promise<void> {
    for (const check of checks) {
      progress.detail(`${check.passed ? '✓' : '✗'} ${check.command} ${check.outcome}`, check.passed ? 'green' : 'red');
    }
    if (passed || rejection) return;
    const log = (await store.read(keys.verifyLog(issue, sha))) ?? '';
    progress.detail(log.replace(/^/gm, '  '), 'dim', { keep: 'last' });
  }

  // Several steps may have run since the last call, so what has ended is printed before what has begun.
  return async (status) => {
    const { work } = await records.load(issue);
    if (work.graph) await showGraph(work.graph);
    const finished = work.blocker?.result ?? work.change.candidate?.result;
    if (work.graph?.integrated && work.change.candidate) {
      if (isNew('fan-in')) progress.step('fan-in', "Control has joined the writers' changes in one commit.");
    } else if (finished !== undefined) {
      await showTranscript({ before: keys.transcript(issue, finished + 1, 0) });
      if (isNew(`result ${finished}`)) await showResult(finished);
    }
    if (work.change.verdict && isNew(`verdict ${work.change.verdict.sha}`)) await showVerdict(work.change.verdict);
    // For a graph, the nodes' own lines already show these phases.
    if (!work.graph || !['queued', 'working'].includes(status.phase)) showPhase(status);
    await showTranscript({});
  };
}

/** Codex reports a command as the shell call that ran it. */
const SHELL_CALL = /^\S*\b(?:ba|z|da)?sh -l?c ((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+)$/s;
const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;

function withoutShellCall(command: string): string {
  const word = SHELL_CALL.exec(command)?.[1];
  const unquote = (_all: string, single?: string, double?: string, escaped = ''): string =>
    single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped;
  return word?.replace(QUOTED, unquote) ?? command;
}

/** Control's prompts are left out, and so is the agent's result, which is shown once Control has accepted it. */
function showEvent(event: AgentEvent, progress: Pick<Screen, 'detail'>): void {
  const { type, text } = event;
  if (type === 'command') progress.detail(`$ ${withoutShellCall(text).replaceAll('\n', '\n  ')}`, 'none');
  if (type === 'output') progress.detail(text.replace(/^/gm, '  '), 'dim', { most: 6 });
  if (type === 'output' && event.exitCode) progress.detail(`  exit code ${event.exitCode}`, 'red');
  if (type === 'message' && !/^\s*\{\s*"/.test(text)) progress.detail(text, 'dim');
}
