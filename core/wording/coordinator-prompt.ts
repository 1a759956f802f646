import { MAX_NODES, type NodeSpec, ROLE_KINDS } from '../graph/spec.ts';
import type { NodeState } from '../graph/state.ts';
import { describeResult, type ParentResult } from './node-prompt.ts';
import { bullets, paragraphs } from './text.ts';

export interface Choices {
  agents: string[];
  roles: string[];
  teams: string[];
}

export interface GraphFacts {
  nodes: { spec: NodeSpec; state: NodeState; result: ParentResult | undefined }[];
  bounds: string[] | undefined;
  notes: string;
  isToAccept: boolean;
  mayAskSpecialist: boolean;
}

function names({ agents, roles, teams }: Choices): string {
  const known = `Roles: ${[...new Set([...ROLE_KINDS, ...roles])].join(', ')}. Agents: ${agents.join(', ')}.`;
  return teams.length > 0 ? `${known} Teams: ${teams.join(', ')}.` : known;
}

export function offerGraph(choices: Choices): string {
  return `Only if the Issue has large parts that can be done at the same time in different paths: change no file, and end with the status "graph" and up to ${MAX_NODES} nodes, each an agent of its own. ${names(choices)}`;
}

/** For a coordinator whose graph has not finished. */
export function graphSoFar(facts: GraphFacts, choices: Choices): string {
  const { nodes, bounds, notes, isToAccept, mayAskSpecialist } = facts;
  const drafts = nodes.map(({ spec, state }) => {
    const { id, role, agent, objective, needs, read, write, prohibited, verify, staleIf, resources, effect } = spec;
    const draft = { id, role, agent, objective, needs, read, write, prohibited, verify, stale_if: staleIf, resources };
    return `- ${state}: ${JSON.stringify({ ...draft, effort: spec.effort, effect, after_merge: spec.afterMerge })}`;
  });
  const rules = [
    'Its nodes do the work. Those that have started go on while you decide. Your working directory is read-only and has none of their changes.',
    'To re-plan, end with the status "graph" and the whole new list of nodes. A node that you leave out is stopped and its work dropped. One that you repeat exactly keeps its result, even a failure; one that you change starts afresh.',
    'To fix what a verifier rejected, add a writer that needs the one at fault, and let the verifier need it too. A verifier cannot be dropped or changed, and must need every writer that you add or change, unless its read paths leave that one out.',
    'To direct nodes and keep their work, end with the status "graph" and no nodes: "redirect" gives one a message, even in mid-turn or after it has ended, and "stop" halts one until a maintainer retries it.',
    mayAskSpecialist &&
      'For a second opinion, end with the status "graph" and only "specialist". It starts in a fresh context, with the work and the reports of the nodes that have passed. You may ask once.',
    bounds && `No node may write outside: ${bounds.join(', ')}.`,
    isToAccept
      ? 'Every node has passed. Judge by their reports whether the Issue is resolved: "done" accepts the work, and has it published.'
      : 'End with "done" to leave the graph as it is. You are not asked about the same failure again.',
    'End with "question" or "blocked" when a maintainer must decide.',
    names(choices),
  ];
  return [
    '## The work graph that you coordinate',
    drafts.join('\n'),
    bullets(rules),
    ...nodes.flatMap(({ result }) => (result ? describeResult(result) : [])),
    notes,
  ]
    .join('\n\n')
    .trim();
}

/** For a coordinator that repairs a graph's work. `rejections` are the verifiers' of its last repair. */
export function afterGraph(isFirstRepair: boolean, bounds: string[] | undefined, rejections: ParentResult[]): string {
  return paragraphs(
    isFirstRepair && "The work graph has finished. Your working directory is writable, and holds its nodes' work.",
    bounds &&
      `A person drew the work graph, so a change outside its paths needs a maintainer's consent: ${bounds.join(', ') || 'none'}.`,
    rejections.length > 0 && '## Your repair was not published\n\nA verifier has rejected it. Mend what it found.',
    ...rejections.map(describeResult),
  );
}

export function linearNote(reason: string): string {
  return `## Your graph is not run\n\n${reason} Do the work yourself, in this working directory.`;
}
