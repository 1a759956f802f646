import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Leased } from '../../adapters/store/document-kinds.ts';
import { type Document, updateDocument } from '../../adapters/store/documents.ts';
import type { Store } from '../../adapters/store/store.ts';
import { OperationError } from './operation.ts';

/** Each save renews it. It outlasts one read and one write at GitHub. */
const LEASE_MS = 70_000;
const WAIT_FOR_OTHER = { tries: 80, pauseMs: 250 };

/** Lets one request at a time, over all hosts, work on a key. `act` edits the value in place, and calls `save`. */
export async function withLease<Value, Result>(
  store: Store,
  { document, initial }: { document: Document<Leased<Value>>; initial: Value },
  act: (value: Value, save: () => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const holder = randomUUID();
  const held = (value: Value): Leased<Value> => ({ value, lease: { holder, until: Date.now() + LEASE_MS } });
  const change = (edit: (known: Leased<Value>) => Leased<Value>): Promise<Leased<Value>> =>
    updateDocument(store, document, (known) => edit(known ?? { value: initial }));
  const isMine = ({ lease }: Leased<Value>): boolean => lease?.holder === holder;
  const busy = new OperationError(503, 'Another request with this key is being handled. Try again in a minute.');

  for (let waits = 0; waits < WAIT_FOR_OTHER.tries; waits++) {
    const taken = await change((known) => ((known.lease?.until ?? 0) > Date.now() ? known : held(known.value)));
    if (isMine(taken)) {
      const { value } = taken;
      const save = async (): Promise<void> => {
        if (!isMine(await change((known) => (isMine(known) ? held(value) : known)))) throw busy;
      };
      return act(value, save).finally(() => change((known) => (isMine(known) ? { value: known.value } : known)));
    }
    await sleep(WAIT_FOR_OTHER.pauseMs);
  }
  throw busy;
}
