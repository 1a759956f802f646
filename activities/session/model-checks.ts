import { setTimeout as sleep } from 'node:timers/promises';
import { checkModel } from '../../adapters/gateway/check-model.ts';
import { Retries } from '../../adapters/gateway/retries.ts';
import type { ModelFault } from '../../core/model.ts';
import type { Ports } from '../ports.ts';

/** Long, as the check costs tokens and delays a session, which would find the same faults itself. */
const TRUSTED_FOR_MS = 60 * 60_000;
/** A server of one's own may first have to load the model. */
const TIMEOUT_MS = 2 * 60_000;

export interface ModelChoice {
  endpoint: string;
  model: string;
}

/** Finds out with a tiny call whether a model answers, and remembers those that do. */
export class ModelChecks {
  readonly #ports: Ports<'config' | 'endpoints'>;
  readonly #passedAt = new Map<string, number>();

  constructor(ports: Ports<'config' | 'endpoints'>) {
    this.#ports = ports;
  }

  /** Before a session, which would wait out a short fault too. */
  async unlessKnown(choice: ModelChoice, signal: AbortSignal): Promise<ModelFault | undefined> {
    if ((this.#passedAt.get(keyOf(choice)) ?? 0) > Date.now() - TRUSTED_FOR_MS) return undefined;
    const retries = new Retries(this.#ports.config.recovery.backoff);
    for (;;) {
      const fault = await this.afresh(choice, signal);
      const ms = fault && retries.next(fault);
      if (ms === undefined) return fault;
      await sleep(ms, undefined, { signal });
    }
  }

  async afresh(choice: ModelChoice, signal: AbortSignal): Promise<ModelFault | undefined> {
    const endpoint = this.#ports.endpoints[choice.endpoint];
    const failure = endpoint && (await checkModel(endpoint, choice.model, { timeoutMs: TIMEOUT_MS, signal }));
    if (failure?.fault) this.#passedAt.delete(keyOf(choice));
    else this.#passedAt.set(keyOf(choice), Date.now());
    return failure?.fault;
  }
}

function keyOf({ endpoint, model }: ModelChoice): string {
  return `${endpoint} ${model}`;
}
