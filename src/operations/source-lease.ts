import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { updateDocument } from '../adapters/store/documents.ts';
import type { Store } from '../adapters/store/store.ts';
import { newThread, type SourceThread } from '../core/source-thread.ts';
import { OperationError } from './operation.ts';

/** Each save renews it. It is longer than a look and a write may take at GitHub. */
const LEASE_MS = 70_000;
const WAIT_FOR_OTHER = { tries: 80, pauseMs: 250 };

interface Leased {
  thread: SourceThread;
  lease?: { holder: string; until: number } | undefined;
}

/** Lets one request at a time, over all hosts, work on a key. `act` edits the thread in place, and calls `save`. */
export async function withThread<Result>(
  store: Store,
  key: string,
  act: (thread: SourceThread, save: () => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const holder = randomUUID();
  const renewed = (): Leased['lease'] => ({ holder, until: Date.now() + LEASE_MS });
  const change = (edit: (known: Leased) => Leased): Promise<Leased> =>
    updateDocument<Leased>(store, key, (known) => edit(known ?? { thread: newThread() }));
  const isMine = ({ lease }: Leased): boolean => lease?.holder === holder;
  const busy = new OperationError(
    503,
    'Another event with this key is being handled. Send this one again in a minute.',
  );

  for (let waits = 0; waits < WAIT_FOR_OTHER.tries; waits++) {
    const taken = await change((known) =>
      (known.lease?.until ?? 0) > Date.now() ? known : { ...known, lease: renewed() },
    );
    if (isMine(taken)) {
      const { thread } = taken;
      const save = async (): Promise<void> => {
        if (!isMine(await change((known) => (isMine(known) ? { thread, lease: renewed() } : known)))) throw busy;
      };
      return act(thread, save).finally(() => change((known) => (isMine(known) ? { thread: known.thread } : known)));
    }
    await sleep(WAIT_FOR_OTHER.pauseMs);
  }
  throw busy;
}
