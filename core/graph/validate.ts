import { unknownAgent } from '../issue/approve.ts';
import { COORDINATOR, parseRole } from '../issue/role.ts';
import type { Settings } from '../settings.ts';
import { oneLine, plural } from '../wording/text.ts';
import { ancestorsOf, edgesOf, findCycle, maySee } from './order.ts';
import { patternProblem } from './paths.ts';
import {
  type GraphDraft,
  isIntegrator,
  isWriter,
  MAX_NODES,
  type NodeDraft,
  type NodeSpec,
  type Presets,
  ROLE_KINDS,
} from './spec.ts';
import type { Graph } from './state.ts';

const NODE_ID = /^[a-z][a-z0-9_-]{0,31}$/;

export interface Surroundings extends Presets {
  agents: Settings['agents'];
  /** For a node whose role names none. */
  defaultAgent: string;
  sessionsLeft: number;
  /** Whether a node has passed or is running as it stands, and so costs no further session. */
  isPaidFor?(spec: NodeSpec): boolean;
  /** For the coordinator's new plan, which cannot write out all that the nodes have. */
  running?: Graph | undefined;
}

export type Checked = { specs: NodeSpec[]; instructions: string } | { problem: string };

export function fault({ id }: { id: string }, what: string): string {
  return `The node "${oneLine(id, 40)}" ${what}`;
}

function own<Value>(entries: Record<string, Value>, name: string): Value | undefined {
  return Object.hasOwn(entries, name) ? entries[name] : undefined;
}

/** Turns a draft into nodes that can run, or names the first one at fault. */
export function validateGraph(draft: GraphDraft, around: Surroundings): Checked {
  const team = draft.team === undefined ? undefined : own(around.teams, draft.team);
  if (draft.team !== undefined && draft.nodes?.length) return { problem: 'Give a team or nodes, not both.' };
  if (draft.team !== undefined && !team) {
    const known = Object.keys(around.teams).join(', ') || 'none';
    return { problem: `There is no team "${oneLine(draft.team, 40)}". The teams are: ${known}.` };
  }
  const drafts = team?.nodes ?? draft.nodes ?? [];
  if (drafts.length === 0) return { problem: 'The graph has no nodes.' };
  const extra = drafts[MAX_NODES];
  if (extra) return { problem: fault(extra, `is one too many: a graph has at most ${MAX_NODES} nodes.`) };

  const instructions = team?.instructions ?? around.running?.instructions ?? '';
  const specs: NodeSpec[] = [];
  for (const node of drafts) {
    const spec = resolve(node, around, instructions);
    if (typeof spec === 'string') return { problem: fault(node, spec) };
    const problem = nodeProblem(node, spec, drafts, around);
    if (problem) return { problem: fault(node, problem) };
    specs.push(spec);
  }
  const problem = shapeProblem(specs) ?? budgetProblem(specs, around);
  return problem ? { problem } : { specs, instructions };
}

function resolve(node: NodeDraft, around: Surroundings, teamInstructions: string): NodeSpec | string {
  const { roles, defaultAgent, running } = around;
  const { id, role, objective, needs = [], read = [], write = [], prohibited = [], verify = [], resources = [] } = node;
  const preset = own(roles, role);
  const kind = ROLE_KINDS.find((known) => known === role) ?? (preset && (preset.kind ?? 'domain-owner'));
  if (!kind) {
    const known = [...new Set([...ROLE_KINDS, ...Object.keys(roles)])].join(', ');
    return `has the unknown role "${oneLine(role, 40)}". The roles are: ${known}.`;
  }
  const known = running?.nodes.find(({ spec }) => spec.id === id && spec.role === role)?.spec;
  const builds = node.builds ?? (known ? known.access === 'scratch' : kind === 'verifier' || verify.length > 0);
  return {
    ...{ id, role, kind, objective, read, write, prohibited, verify, resources },
    agent: node.agent ?? known?.agent ?? preset?.agent ?? defaultAgent,
    effort: node.effort ?? (known ? known.effort : preset?.effort),
    access: write.length > 0 ? 'write' : builds ? 'scratch' : 'read',
    instructions: known?.instructions ?? [teamInstructions, preset?.instructions].filter(Boolean).join('\n\n'),
    needs: [...new Set(needs)],
    effect: node.effect,
    afterMerge: node.after_merge || undefined,
    staleIf: node.stale_if ?? (known?.staleIf.length === 0 ? [] : [...read, ...write]),
  };
}

function nodeProblem(node: NodeDraft, spec: NodeSpec, all: NodeDraft[], { agents }: Surroundings): string | undefined {
  if (!NODE_ID.test(node.id) || node.id === COORDINATOR.kind || parseRole(node.id).kind !== 'node')
    return `needs another id: up to 32 letters, digits, "-" and "_", starting with a letter, and not "coordinator", "challenge" or "challenge_plan".`;
  if (all.filter(({ id }) => id === node.id).length > 1) return 'is given twice.';
  const missing = spec.needs.find((needed) => !all.some(({ id }) => id === needed));
  if (missing !== undefined) return `needs "${oneLine(missing, 40)}", which is no node.`;
  const agentProblem = unknownAgent(spec.agent, agents);
  if (agentProblem) return `cannot run. ${agentProblem}`;
  if (!isWriter(spec) && (node.write || isIntegrator(spec))) return 'is a writer without write paths.';
  if (isWriter(spec) && (spec.kind === 'verifier' || spec.kind === 'effect-owner'))
    return `has write paths, which its role, ${spec.kind}, may not.`;
  if (spec.effect !== undefined && spec.kind !== 'effect-owner')
    return 'has an effect, which only an effect owner may.';
  if (spec.afterMerge && (spec.effect === undefined || spec.resources.length + spec.verify.length > 0))
    return 'acts after the merge, when only a provider can: it needs an effect, and can have no resources or verify.';
  const late = all.find(({ id, after_merge }) => after_merge && spec.needs.includes(id));
  if (late && !spec.afterMerge) return `needs "${late.id}", which acts only after the merge.`;
  for (const pattern of [...spec.write, ...spec.read, ...spec.staleIf]) {
    const problem = patternProblem(pattern);
    if (problem) return `has the path ${oneLine(pattern, 100)}, which ${problem}.`;
  }
  return undefined;
}

function shapeProblem(specs: NodeSpec[]): string | undefined {
  const edges = edgesOf(specs);
  const cycle = findCycle(edges);
  if (cycle) return fault({ id: cycle[0] ?? '' }, `is in a cycle: ${cycle.join(' needs ')}.`);
  const late = specs.find(({ afterMerge }) => afterMerge);
  if (late && !specs.some(isWriter)) return fault(late, 'acts after the merge, but no node writes anything to merge.');
  for (const verifier of specs.filter(({ kind }) => kind === 'verifier')) {
    const unseen = specs.find((spec) => isWriter(spec) && verifier.needs.includes(spec.id) && !maySee(verifier, spec));
    if (unseen)
      return fault(verifier, `would see nothing that "${unseen.id}" writes. Add those paths to its read paths.`);
  }
  const [integrator, second] = specs.filter(isIntegrator);
  if (second) return fault(second, 'is a second integration writer.');
  const later = specs.find((spec) => integrator && isWriter(spec) && ancestorsOf(edges, spec.id).has(integrator.id));
  return later && fault(later, 'writes after the integration writer, which owns the final tree.');
}

function budgetProblem(specs: NodeSpec[], { sessionsLeft, isPaidFor }: Surroundings): string | undefined {
  const unpaid = specs.filter((spec) => !spec.afterMerge && !isPaidFor?.(spec));
  const first = unpaid[Math.max(0, sessionsLeft)];
  const sizes = `the graph needs ${plural(unpaid.length, 'session')}, and ${Math.max(0, sessionsLeft)} are left`;
  return first && fault(first, `would get no session: ${sizes} (budget.sessions_per_issue).`);
}
