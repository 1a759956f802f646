import { createHash } from 'node:crypto';

/** Random choices that a seed repeats. Each purpose has its own sequence, so a new one leaves the others as they were. */
export class SeededRandom {
  readonly #name: string;
  #draws = 0;

  constructor(seed: number, purpose: string) {
    this.#name = `${seed} ${purpose}`;
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number): number {
    const drawn = createHash('sha256')
      .update(`${this.#name} ${this.#draws++}`)
      .digest()
      .readUInt32BE();
    return least + (drawn % (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
