import { createHash } from 'node:crypto';

/** Random choices that a seed repeats. Each purpose has its own sequence, so a new one leaves the others as they were. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(seed: number, purpose: string) {
    this.#name = `${seed} ${purpose}`;
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number): number {
    const thrown = createHash('sha256')
      .update(`${this.#name} ${this.#throws++}`)
      .digest()
      .readUInt32BE();
    return least + (thrown % (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
