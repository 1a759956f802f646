import type { Access } from '../issue/role.ts';
import type { Effort } from '../model.ts';

export const GRAPH_BLOCK = 'control-graph';
export const MAX_NODES = 24;

/** No login has a space. */
export const BY_COORDINATOR = 'the coordinator';

export const ROLE_KINDS = ['domain-owner', 'integration-writer', 'verifier', 'effect-owner'] as const;
export type RoleKind = (typeof ROLE_KINDS)[number];

type Lists = Pick<NodeSpec, 'needs' | 'read' | 'write' | 'prohibited' | 'verify' | 'resources'>;

/** A node as a person or the coordinator wrote it. */
export interface NodeDraft extends Pick<NodeSpec, 'id' | 'role' | 'objective' | 'effect' | 'effort'>, Partial<Lists> {
  agent?: string;
  stale_if?: string[];
  builds?: boolean;
  after_merge?: boolean;
}

/** Nodes of its own, or the name of a team in the policy. */
export interface GraphDraft {
  nodes?: NodeDraft[] | undefined;
  team?: string | undefined;
}

/** What a repository's policy predefines. */
export interface Presets {
  roles: Record<string, { kind?: RoleKind; agent?: string; effort?: Effort; instructions: string }>;
  teams: Record<string, { instructions: string; nodes: NodeDraft[] }>;
}

/** A node with its role looked up and its defaults filled in. */
export interface NodeSpec {
  id: string;
  role: string;
  kind: RoleKind;
  agent: string;
  effort?: Effort | undefined;
  access: Access;
  objective: string;
  instructions: string;
  needs: string[];
  read: string[];
  write: string[];
  prohibited: string[];
  verify: string[];
  staleIf: string[];
  resources: string[];
  /** The scope in which a provider performs its effect, in place of an agent. */
  effect?: string | undefined;
  afterMerge?: true | undefined;
}

export function isWriter({ access }: NodeSpec): boolean {
  return access === 'write';
}

export function isIntegrator({ kind }: NodeSpec): boolean {
  return kind === 'integration-writer';
}

export function isSameSpec(a: NodeSpec, b: NodeSpec): boolean {
  const keys = Object.keys({ ...a, ...b }) as (keyof NodeSpec)[];
  return keys.every((key) => JSON.stringify(a[key]) === JSON.stringify(b[key]));
}
