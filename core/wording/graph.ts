import { type Graph, type NodeState, statesOf } from '../graph/state.ts';
import { totalsOf } from '../graph/totals.ts';
import { viewGraph } from '../graph/view.ts';
import type { IssueRecord } from '../issue/record.ts';
import { codeSpan, plain } from './markdown.ts';
import { formatDollars, formatDuration, oneLine, paragraphs } from './text.ts';

const MAX_PROPOSALS = 20;

const WHAT_IT_IS =
  'The work is split into steps, called nodes. Each has an agent of its own, and starts once the nodes before it have passed. An owner or a writer does a part of the work, and a verifier checks it.';

const MARKS: Record<NodeState, string> = {
  waiting: '⏸️',
  'needs-approval': '🙋',
  queued: '⏳',
  running: '🛠️',
  passed: '✅',
  failed: '❌',
  rejected: '❌',
  stopped: '⏹️',
};

/** How the work is done, with the graph and what its nodes ask of people. Empty for the default of one agent. */
export function graphSection(record: IssueRecord, draws = true): string {
  const { mode, graph } = record.work;
  const choice = mode && `**${mode.name}**: ${plain(mode.reason)}`;
  return paragraphs(
    choice,
    ...(graph ? [WHAT_IT_IS, draws && diagram(graph), remarks(graph), proposals(graph), totalsLine(record)] : []),
  );
}

function totalsLine(record: IssueRecord): string | undefined {
  const totals = totalsOf(record);
  if (!totals) return undefined;
  const took = (ms: number, usd: number | null): string =>
    `${formatDuration(Math.ceil(ms / 1000) * 1000)}${usd === null ? '' : ` and cost ${formatDollars(usd)}`}`;
  const { elapsedMs, costUsd, nodesMs, nodesCostUsd } = totals;
  return `**Did splitting pay?** The graph took ${took(elapsedMs, costUsd)}, with its waits, checks and coordinator. Added up, its nodes' agents took ${took(nodesMs, nodesCostUsd)}.`;
}

/** Ids, roles and agents are validated names, so none can break out of its label. */
function diagram(graph: Graph): string {
  const nodes = viewGraph(graph);
  const indexOf = (id: string): number => nodes.findIndex((node) => node.id === id);
  const lines = nodes.flatMap(({ id, role, agent, state, after }, index) => [
    `  n${index}["${MARKS[state]} ${id}: ${state}<br/>${role} · ${agent}"]`,
    ...after.map((parent) => `  n${indexOf(parent)} --> n${index}`),
  ]);
  return ['```mermaid', 'flowchart LR', ...lines, '```'].join('\n');
}

function remarks(graph: Graph): string {
  const states = statesOf(graph);
  const lines = graph.nodes.flatMap(({ spec: { id, objective, effect, afterMerge }, result, begun, approval }) => {
    const state = states.get(id);
    if (state === 'failed' || state === 'rejected') return `- ${codeSpan(id)} ${state}: ${plain(result?.reason ?? '')}`;
    if (afterMerge && result) return `- ${codeSpan(id)} acted after the merge. ${plain(result.reason)}`;
    if (afterMerge && approval) return `- ${codeSpan(id)} acts after the merge, as ${plain(approval.by)} has approved.`;
    if (state !== 'needs-approval' && !afterMerge) return [];
    return `- ${codeSpan(id)} acts outside the repository${afterMerge ? ' after the merge' : ''}${effect ? `, in the scope ${codeSpan(effect)},` : ''} once you comment \`/control approve ${id}\`: ${plain(oneLine(objective, 2000))}${begun ? ' ⚠️ An earlier try may or may not have happened.' : ''}`;
  });
  return lines.join('\n');
}

function proposals({ nodes }: Graph): string {
  const lines = nodes.flatMap(({ spec, result }) =>
    (result?.proposals ?? []).map((proposal) => `- ${plain(proposal)} (${codeSpan(spec.id)})`),
  );
  return lines.length > 0 ? `**Proposed, and not done:**\n${lines.slice(0, MAX_PROPOSALS).join('\n')}` : '';
}

/** What the nodes did, for the commit and the pull request. */
export function graphSummary({ nodes }: Graph): string {
  return nodes
    .map(
      ({ spec, result }) =>
        `- ${spec.id} (${spec.role}, ${spec.agent}): ${result?.reason ?? 'It acts after the merge.'}`,
    )
    .join('\n');
}
