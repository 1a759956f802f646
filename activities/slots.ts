import { EventEmitter, once } from 'node:events';
import type { ActivitySlotInfo, CustomSlotSupplier, SlotPermit } from '@temporalio/worker';
import { noop } from 'es-toolkit';

/** One running step's slot. */
export interface Slot {
  /** Whether the step should not begin to talk to the repository, as its share of steps already waits for it. */
  mustGiveWay(repo: string): boolean;
  waitFor<Value>(repo: string, call: Promise<Value>): Promise<Value>;
  end(): void;
}

/**
 * The activity slots of one task queue. A step that a repository keeps waiting lends its slot to the next step, so a
 * repository that hangs takes none from the others.
 */
export class Slots implements CustomSlotSupplier<ActivitySlotInfo> {
  readonly type = 'custom';
  readonly markSlotUsed = noop;
  #size: number;
  readonly #lendAfterMs: number;
  /** For each step that has lent its slot, the repository that it waits for. */
  readonly #lent = new Map<Slot, string>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #reserved = 0;

  constructor(size: number, lendAfterMs: number) {
    this.#size = size;
    this.#lendAfterMs = lendAfterMs;
  }

  /** Steps that run go on, even if they are now too many. */
  resize(size: number): void {
    this.#size = size;
    this.#events.emit('room');
  }

  async reserveSlot(_context: unknown, signal: AbortSignal): Promise<SlotPermit> {
    while (!this.tryReserveSlot()) await once(this.#events, 'room', { signal });
    return {};
  }

  tryReserveSlot(): SlotPermit | null {
    if (this.#reserved - this.#lent.size >= this.#size) return null;
    this.#reserved += 1;
    return {};
  }

  releaseSlot(): void {
    this.#reserved -= 1;
    this.#events.emit('room');
  }

  begin(): Slot {
    const slow = new Set<Promise<unknown>>();
    let [hasCalled, hasEnded] = [false, false];
    const slot: Slot = {
      mustGiveWay: (repo) =>
        !hasCalled && [...this.#lent.values()].filter((other) => other === repo).length >= this.#size,
      waitFor: (repo, call) => {
        hasCalled = true;
        const lending = setTimeout(() => {
          if (hasEnded) return;
          slow.add(call);
          this.#lent.set(slot, repo);
          this.#events.emit('room');
        }, this.#lendAfterMs);
        // It goes on at once, over the limit if need be: it may hold a lock that the borrower waits for.
        return call.finally(() => {
          clearTimeout(lending);
          if (slow.delete(call) && slow.size === 0) this.#lent.delete(slot);
        });
      },
      end: () => {
        hasEnded = true;
        this.#lent.delete(slot);
      },
    };
    return slot;
  }
}
