import { NOTHING, type Parts, type Price, type Spent, spentOn, type Tokens } from '../../core/cost.ts';

/** What is known of a call's tokens before it is sent. */
export interface Estimate {
  input: Tokens;
  maxOutput: number;
  isStreamed: boolean;
}

export interface CountedParts extends Parts {
  /** The endpoint has said what the whole call used. */
  isFinal?: boolean;
}

/** A model that sends nothing for this long is taken to be reasoning, at about the usual speed. */
const SILENCE_MS = 5000;
const TOKENS_PER_SILENT_MS = 0.05;

/** One call's share of a gateway's total, at the price of the model that it named. */
export class CallCost {
  spent = NOTHING;
  readonly #estimate: Estimate;
  readonly #price: Price | undefined;
  readonly #onChange: () => void;
  #used: Tokens & CountedParts = { tokens: 0 };
  #grewAt = performance.now();
  #silentMs = 0;

  constructor(estimate: Estimate, price: Price | undefined, onChange: () => void) {
    this.#estimate = estimate;
    this.#price = price;
    this.#onChange = onChange;
  }

  get input(): Spent {
    return spentOn(this.#price, this.#estimate.input);
  }

  get atMost(): Spent {
    const { input, maxOutput } = this.#estimate;
    const most = spentOn(this.#price, { ...input, tokens: input.tokens + maxOutput, output: maxOutput });
    return { ...most, tokens: Math.max(most.tokens, this.spent.tokens), usd: Math.max(most.usd, this.spent.usd) };
  }

  /** Replaces what the call has used so far. */
  set(tokens: number, parts: CountedParts = {}): void {
    if (this.#used.tokens === 0) this.#grewAt = performance.now();
    else if (tokens > this.#used.tokens) this.#countSilence();
    this.#used = { ...parts, tokens };
    this.#charge(spentOn(this.#price, this.#used));
  }

  /** Charges the estimate of the request alone. */
  setInput(): void {
    this.set(this.#estimate.input.tokens, this.#estimate.input);
  }

  /** A call that was cut never reports its reasoning, which the provider bills all the same. */
  close(): void {
    const { tokens, output = 0, isFinal } = this.#used;
    if (tokens === 0 || isFinal) return;
    this.#countSilence();
    const rest = Math.max(0, this.#estimate.maxOutput - output);
    // Only a stream is known to stop when its reader leaves.
    const unseen = this.#estimate.isStreamed ? Math.min(this.#silentMs * TOKENS_PER_SILENT_MS, rest) : rest;
    const { usd } = spentOn(this.#price, { ...this.#used, tokens: tokens + unseen, output: output + unseen });
    this.#charge({ ...this.spent, usd });
  }

  #countSilence(): void {
    const now = performance.now();
    if (now - this.#grewAt > SILENCE_MS) this.#silentMs += now - this.#grewAt;
    this.#grewAt = now;
  }

  #charge(spent: Spent): void {
    if (spent.tokens === this.spent.tokens && spent.usd === this.spent.usd) return;
    this.spent = spent;
    this.#onChange();
  }
}
