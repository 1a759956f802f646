/** What a session is for. */
export type Role =
  /** The agent that the label started. */
  | { kind: 'coordinator' }
  /** The independent reviewer. */
  | { kind: 'challenger' }
  | { kind: 'node'; id: string }
  /** Joins the work of a graph's nodes. It needs a slot, but no agent. */
  | { kind: 'fan-in' };

export const COORDINATOR: Role = { kind: 'coordinator' };

/** No node may have one of these ids. */
const IDS = { coordinator: undefined, challenger: 'challenge', 'fan-in': '(fan-in)' } as const;

/** A role as histories, store keys and workspace folders spell it. */
export function roleId(role: Role): string | undefined {
  return role.kind === 'node' ? role.id : IDS[role.kind];
}

export function parseRole(id: string | undefined): Role {
  const kind = (Object.keys(IDS) as (keyof typeof IDS)[]).find((each) => IDS[each] === id);
  return kind ? { kind } : { kind: 'node', id: id ?? '' };
}
