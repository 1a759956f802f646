import type { Digests } from './conformance.ts';
import type { CapabilityName, Outputs, ProviderClass } from './inventory.ts';

/** What is kept of one call. It holds neither input nor output. */
export interface ProviderReceipt {
  provider: string;
  /** Absent, like the digests, when the provider could not be read. */
  class?: ProviderClass;
  capability: CapabilityName;
  scope: string;
  digests?: Digests;
  idempotencyKey?: string;
  /** ISO 8601. */
  startedAt: string;
  endedAt: string;
  /** `refused`: none of its code ran. `unknown`: a write was asked for, and no valid answer came. */
  outcome: 'done' | 'refused' | 'failed' | 'unknown';
}

export type CallResult<Name extends CapabilityName> = { receipt: ProviderReceipt } & (
  | { output: Outputs[Name] }
  | { failure: string; mayHaveHappened: boolean }
);
