/** The roles that an Issue has one of, with their ids. No node may have one of these ids. */
const IDS = {
  /** The agent that the label started. */
  coordinator: undefined,
  /** The independent reviewer. */
  challenger: 'challenge',
  /** Reviews a plan, before there is a change. */
  'plan-challenger': 'challenge_plan',
  /** Joins the work of a graph's nodes. It needs a slot, but no agent. */
  'fan-in': '(fan-in)',
} as const;

export const SINGLE_ROLES = Object.keys(IDS) as (keyof typeof IDS)[];

/** What a session is for. */
export type Role = { kind: keyof typeof IDS } | { kind: 'node'; id: string };

/** `scratch` is a writable copy from which nothing is collected. */
export type Access = 'read' | 'scratch' | 'write';

export const COORDINATOR: Role = { kind: 'coordinator' };

/** A role as histories, store keys and workspace folders spell it. */
export function roleId(role: Role): string | undefined {
  return role.kind === 'node' ? role.id : IDS[role.kind];
}

export function parseRole(id: string | undefined): Role {
  const kind = SINGLE_ROLES.find((each) => IDS[each] === id);
  return kind ? { kind } : { kind: 'node', id: id ?? '' };
}
