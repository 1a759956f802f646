import {
  BrokenCircuitError,
  type CircuitBreakerPolicy,
  CircuitState,
  circuitBreaker,
  DelegateBackoff,
  handleWhenResult,
} from 'cockatiel';
import { compact, noop } from 'es-toolkit';
import { backoff } from '../../core/backoff.ts';
import { messageOf } from '../../core/errors.ts';
import type { RemoteCall } from './remote-call.ts';

const LONGEST_PAUSE_MS = 30_000;
/** Until so many targets have failed, the fault may lie with them alone, and calls about others go through. */
const MIN_FAILED_TARGETS = 3;

export interface CircuitTiming {
  /** A route that has only failed or hung for this long is down. */
  downAfterMs: number;
  /** The first pause before it is tried again. */
  backoffMs: number;
}

type Outcome<Value> = { value: Value } | { error: unknown; isFault: boolean };

/** The circuit breaker of one route of one repository. */
export class Circuit {
  /** Since when it is open, and why. */
  outage: { since: number; cause: string } | undefined;
  nextTryAt = 0;
  usedAt = Date.now();
  running = 0;
  readonly #timing: CircuitTiming;
  readonly #failed = new Set<string>();
  #breaker: CircuitBreakerPolicy;
  #opened = new AbortController();
  #answeredAt = 0;
  #failingSince: number | undefined;
  #latest: RemoteCall<unknown> | undefined;

  constructor(timing: CircuitTiming) {
    this.#timing = timing;
    this.#breaker = this.#closedBreaker();
  }

  /** Throws `BrokenCircuitError` if it is open, or opens before the call has ended. */
  async run<Value>(call: RemoteCall<Value>): Promise<Value> {
    this.usedAt = Date.now();
    this.#latest = call;
    const outcome = await this.#admit(call);
    if ('value' in outcome) return outcome.value;
    throw outcome.isFault && this.outage ? new BrokenCircuitError() : outcome.error;
  }

  /** Whether it finds out by itself when the outage is over. If not, the next call after a pause does. */
  get canProbe(): boolean {
    return this.#latest?.probe !== undefined;
  }

  /** In the background, so that no step holds a slot while it hangs. */
  probeIfDue(): void {
    const call = this.#latest;
    if (!call?.probe || this.#breaker.state !== CircuitState.Open || Date.now() < this.nextTryAt) return;
    const probe = { ...call, run: call.probe, signal: undefined };
    this.#breaker.execute(() => this.#attempt(probe)).catch(noop);
  }

  async #admit<Value>(call: RemoteCall<Value>): Promise<Outcome<Value>> {
    if (this.outage && this.#failed.size < MIN_FAILED_TARGETS && !this.#failed.has(call.target)) {
      const outcome = await this.#attempt(call);
      if (this.#failingSince === undefined) this.#breaker = this.#closedBreaker();
      return outcome;
    }
    if (this.outage && (call.probe || this.#breaker.state === CircuitState.HalfOpen)) throw new BrokenCircuitError();
    return this.#breaker.execute(() => this.#attempt(call));
  }

  async #attempt<Value>({ run, isFault, target, signal }: RemoteCall<Value>): Promise<Outcome<Value>> {
    const startedAt = Date.now();
    const opened = this.#opened.signal;
    this.running += 1;
    try {
      const value = await run(AbortSignal.any(compact([signal, opened])));
      this.#noteAnswer();
      return { value };
    } catch (error) {
      // A call that was stopped says nothing new.
      if (signal?.aborted && !this.outage) throw error;
      if (!(opened.aborted || signal?.aborted || isFault(error))) {
        this.#noteAnswer();
        return { error, isFault: false };
      }
      this.#failingSince ??= Math.max(startedAt, this.#answeredAt);
      if (this.#failed.size < MIN_FAILED_TARGETS) this.#failed.add(target);
      return { error, isFault: true };
    } finally {
      this.running -= 1;
      this.usedAt = Date.now();
    }
  }

  #noteAnswer(): void {
    this.#answeredAt = Date.now();
    this.#failingSince = undefined;
    this.#failed.clear();
  }

  #closedBreaker(): CircuitBreakerPolicy {
    const { downAfterMs, backoffMs } = this.#timing;
    this.outage = undefined;
    const breaker = circuitBreaker(
      handleWhenResult((outcome) => (outcome as { isFault?: boolean }).isFault === true),
      {
        breaker: {
          state: undefined,
          success: noop,
          failure: () => Date.now() - (this.#failingSince ?? Date.now()) >= downAfterMs,
        },
        halfOpenAfter: new DelegateBackoff(({ attempt }) => {
          const pause = Math.min(backoff(backoffMs, attempt), LONGEST_PAUSE_MS);
          this.nextTryAt = Date.now() + pause;
          return pause;
        }),
      },
    );
    breaker.onBreak((failure) => {
      if (breaker !== this.#breaker || this.outage || !('value' in failure)) return;
      this.outage = { since: Date.now(), cause: messageOf((failure.value as { error: unknown }).error) };
      // The calls behind this one would each wait for a timeout of their own.
      this.#opened.abort();
      this.#opened = new AbortController();
    });
    breaker.onReset(() => {
      if (breaker === this.#breaker) this.outage = undefined;
    });
    return breaker;
  }
}
