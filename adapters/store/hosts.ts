import { mapValues } from 'es-toolkit';
import { documents } from './document-kinds.ts';
import { updateDocument } from './documents.ts';
import type { Store } from './store.ts';

export interface Leases {
  /** Of each host whose lease lasts. */
  capacities: Record<string, number>;
  /** This host had no lease, so another may have reported it as gone. */
  hadLapsed: boolean;
}

/** Renews this host's lease, or without a capacity ends it. */
export async function renewHostLease(
  store: Store,
  name: string,
  capacity: number | undefined,
  lifetimeMs: number,
): Promise<Leases> {
  let hadLapsed = false;
  const leases = await updateDocument(store, documents.hosts, (all = {}) => {
    const now = Date.now();
    const { [name]: own, ...others } = Object.fromEntries(
      Object.entries(all).filter(([, { seenAt }]) => now - seenAt <= lifetimeMs),
    );
    hadLapsed = !own;
    return capacity === undefined ? others : { ...others, [name]: { capacity, seenAt: now } };
  });
  return { capacities: mapValues(leases, (lease) => lease.capacity), hadLapsed };
}
