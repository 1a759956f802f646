import type { Conversation } from '../issue/conversation.ts';
import { ancestorsOf } from './order.ts';
import { isIntegrator, isWriter, type NodeSpec } from './spec.ts';

export interface GraphData {
  /** The id of a task whose text asks for a graph that has not been read yet. */
  unreadGraph?: string;
  /** Whether one agent or a graph does the work, and why. Absent when nothing asked for a graph. */
  mode?: { name: 'LINEAR' | 'WORK_GRAPH'; reason: string };
  graph?: Graph;
  /** What all of the Issue's sessions and checks must hold. */
  resources?: string[] | undefined;
}

export interface Graph {
  /** The id of the message with the task as nodes are given it. It names that text's digest. */
  task: string;
  /** Its team's, for every node. */
  instructions: string;
  /** Parents first. */
  nodes: GraphNode[];
  /** For a graph that a person drew: all that it may ever write. */
  bounds?: string[];
  /** The paths that that person gave each node. */
  drawn?: Pick<NodeSpec, 'id' | 'read' | 'write'>[];
  /** How often the coordinator was asked about failed nodes, and about which results the last time. */
  consulted: { times: number; about: string };
  /** The number of the session that joins the work. */
  fanIn?: number;
  /** Its work has become the Issue's candidate, which goes on as any other. */
  integrated?: boolean;
  /** For a graph that the coordinator drew: the reports that it was last asked to accept. */
  acceptance?: { about: string; isGiven?: boolean };
  hasSpecialist?: boolean;
  /** From when it was drawn until its work was joined. */
  span?: { since: number; firstSession: number; until?: number; lastSession?: number };
  /** The last commit of an agent's that passed its checks after that. */
  repair?: string;
  /** Set by the merge, with the last comment that was read, and whether the merge commit's checks have failed. */
  merged?: { at: number; lastComment: number; hasFailed?: boolean };
}

export interface GraphNode extends Conversation {
  spec: NodeSpec;
  /** Of the spec. */
  digest: string;
  /** Its parents: those that it needs, and those that the order adds. */
  after: string[];
  /** The last commit of the base that changed something under its `stale_if` paths. */
  staleAt?: string;
  /** The digest of the inputs that its conversation, workspace and result come from. */
  inputs?: string;
  /** Where its own change starts: the base with its ancestors' changes, and the files that git could not merge. */
  start?: {
    sha: string;
    conflicts: string[];
    /** The patterns of all that it sees, unless that is everything. */
    visible?: string[] | undefined;
  };
  /** Its next session starts afresh if the base has moved, which may be what mends or causes its failure. */
  followsBase?: boolean;
  /** How often it changed files outside its write paths. */
  strays: number;
  result?: NodeResult | undefined;
  stoppedBy?: string;
  /** An approval from before this is of another node with the same id. */
  definedAt: number;
  /** For an effect owner. It is used up when the agent starts, so that no crash repeats an effect. */
  approval?: { by: string; used?: boolean };
  /** The inputs under which its effect first began, until it is known whether that happened. No new plan clears it. */
  begun?: string;
  /** The integration writer is mending the whole, and may write wherever any writer may. */
  mends?: boolean;
  /** For a verifier, once the work is joined: a digest of the part of the change that its result is about. */
  judged?: string | undefined;
  /** What it has shared with the other nodes. */
  notes?: string[];
  /** How many messages it has sent the coordinator. */
  sent?: number;
}

export interface NodeResult {
  outcome: 'passed' | 'failed' | 'rejected';
  /** Why it did not pass, or else what it did. */
  reason: string;
  /** The attempt whose stored result has its report. */
  report?: number | undefined;
  /** Of the report and the change. */
  digest: string;
  change?: NodeChange;
  /** Work that it found and did not do. */
  proposals: string[];
}

/** What a writer changed: the commit `sha` on top of `start`, in a bundle that builds on `base`. */
export interface NodeChange {
  sha: string;
  start: string;
  base: string;
  /** Of the change alone, whatever it was made on. */
  digest: string;
}

export const NODE_STATES = [
  'waiting',
  'needs-approval',
  'queued',
  'running',
  'passed',
  'failed',
  'rejected',
  'stopped',
] as const;
export type NodeState = (typeof NODE_STATES)[number];

export function activeGraph({ graph }: GraphData): Graph | undefined {
  return graph?.integrated ? undefined : graph;
}

export function findNode({ graph }: GraphData, id: string | undefined): GraphNode | undefined {
  return graph?.nodes.find(({ spec }) => spec.id === id);
}

export function ancestors({ nodes }: Graph, { spec }: GraphNode): GraphNode[] {
  const found = ancestorsOf(new Map(nodes.map((node) => [node.spec.id, node.after])), spec.id);
  return nodes.filter((node) => found.has(node.spec.id));
}

/** The nodes whose reports it is given. */
export function informants({ nodes }: Graph, { spec, after }: GraphNode): GraphNode[] {
  return nodes.filter((node) => (isIntegrator(spec) ? after : spec.needs).includes(node.spec.id));
}

export function writersAmong(nodes: GraphNode[]): GraphNode[] {
  return nodes.filter(({ spec }) => isWriter(spec));
}

/** Everything that its result depends on. While this stays the same, it never runs again. */
export function inputsOf(graph: Graph, node: GraphNode): string {
  const reports = informants(graph, node).map(({ result }) => result?.digest);
  const changes = writersAmong(ancestors(graph, node)).map(({ result }) => result?.change?.digest);
  return [node.digest, graph.task, node.staleAt?.slice(0, 12), ...reports, ...changes].join('.');
}

/** An effect has happened whatever changes afterwards. */
export function isDoneForGood({ spec, result }: GraphNode): boolean {
  return spec.kind === 'effect-owner' && result?.outcome === 'passed';
}

/** An effect that has begun may finish, whatever happens to its parents. */
export function isActing({ spec, approval, session, result }: GraphNode): boolean {
  return approval?.used === true && (spec.afterMerge ? !result : session !== undefined);
}

export function statesOf(graph: Graph): Map<string, NodeState> {
  const states = new Map<string, NodeState>();
  for (const node of graph.nodes) states.set(node.spec.id, stateOf(graph, node, states));
  return states;
}

/** `earlier` has the states of its ancestors. */
export function stateOf(graph: Graph, node: GraphNode, earlier: Map<string, NodeState>): NodeState {
  if (isDoneForGood(node)) return 'passed';
  if (isActing(node)) return 'running';
  if (graph.integrated && node.result) return node.result.outcome;
  if (node.spec.afterMerge && !graph.merged) return 'waiting';
  // Not its parents alone: an effect between the two passes even while they run again.
  const awaited = ancestors(graph, node).filter(({ spec }) => spec.afterMerge || !node.spec.afterMerge);
  if (awaited.some(({ spec }) => earlier.get(spec.id) !== 'passed')) return 'waiting';
  if (node.result && node.inputs === inputsOf(graph, node)) return node.result.outcome;
  if (node.stoppedBy) return 'stopped';
  if (node.spec.kind === 'effect-owner' && !node.approval) return 'needs-approval';
  return node.session?.started ? 'running' : 'queued';
}
