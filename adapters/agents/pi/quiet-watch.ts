import type { QuietRule } from '../agent.ts';

/** Calls back once neither Pi nor anything that it started has been active for the whole period. */
export class QuietWatch {
  readonly #rule: QuietRule;
  #eventAt = performance.now();
  #timer: NodeJS.Timeout | undefined;

  constructor(rule: QuietRule) {
    this.#rule = rule;
  }

  noteEvent(): void {
    this.#eventAt = performance.now();
  }

  start(onQuiet: () => void): void {
    this.stop();
    const quietMs = Math.min(performance.now() - this.#eventAt, this.#rule.modelIdleMs());
    if (quietMs >= this.#rule.periodMs) onQuiet();
    else this.#timer = setTimeout(() => this.start(onQuiet), this.#rule.periodMs - quietMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
