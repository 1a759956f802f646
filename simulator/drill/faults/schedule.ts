import type { FiredFault } from '../evidence.ts';
import type { Counter, PlannedFault } from './plan.ts';

/** Counts progress, hands out the faults that are due, and keeps the log of those that fired. */
export class FaultSchedule {
  readonly log: FiredFault[] = [];
  readonly pending: PlannedFault[];
  readonly #counts = new Map<Counter, number>();
  readonly #onFired: (entry: FiredFault) => void;
  #closed = false;

  constructor(plan: PlannedFault[], onFired: (entry: FiredFault) => void) {
    this.pending = plan.toSorted((a, b) => a.at - b.at);
    this.#onFired = onFired;
  }

  /** Counts one event, and returns the fault that is due at it. */
  next(counter: Counter): PlannedFault | undefined {
    const count = (this.#counts.get(counter) ?? 0) + 1;
    this.#counts.set(counter, count);
    const index = this.pending.findIndex((fault) => fault.counter === counter && fault.at <= count);
    return index < 0 || this.#closed ? undefined : this.pending.splice(index, 1)[0];
  }

  /** For a fault that found no target. */
  putBack(fault: PlannedFault): void {
    this.pending.unshift(fault);
  }

  fired({ kind }: PlannedFault, what: string): FiredFault {
    const entry = { kind, at: Date.now(), what };
    this.log.push(entry);
    this.#onFired(entry);
    return entry;
  }

  close(): void {
    this.#closed = true;
  }
}

export function variantOf<Item>({ variant }: PlannedFault, items: readonly Item[]): Item {
  return items[variant % items.length] as Item;
}
