import type { Strike } from '../evidence.ts';
import type { Counter, PlannedFault } from './plan.ts';

/** Counts progress, hands out the faults that are due, and keeps the log of those that fired. */
export class Timetable {
  readonly strikes: Strike[] = [];
  readonly pending: PlannedFault[];
  readonly #counts = new Map<Counter, number>();
  readonly #onStrike: (strike: Strike) => void;
  #closed = false;

  constructor(plan: PlannedFault[], onStrike: (strike: Strike) => void) {
    this.pending = plan.toSorted((a, b) => a.at - b.at);
    this.#onStrike = onStrike;
  }

  /** Counts one event, and returns the fault that it should meet. */
  next(counter: Counter): PlannedFault | undefined {
    const count = (this.#counts.get(counter) ?? 0) + 1;
    this.#counts.set(counter, count);
    const index = this.pending.findIndex((fault) => fault.counter === counter && fault.at <= count);
    return index < 0 || this.#closed ? undefined : this.pending.splice(index, 1)[0];
  }

  /** For a fault that missed its moment. */
  putBack(fault: PlannedFault): void {
    this.pending.unshift(fault);
  }

  fired({ kind }: PlannedFault, what: string): Strike {
    const strike = { kind, at: Date.now(), what };
    this.strikes.push(strike);
    this.#onStrike(strike);
    return strike;
  }

  close(): void {
    this.#closed = true;
  }
}

export function variantOf<Item>({ variant }: PlannedFault, items: readonly Item[]): Item {
  return items[variant % items.length] as Item;
}
