import type { LimitMet } from '../../../core/limits.ts';

/** The result of one check of a sandbox: the limit that it has reached, or the bytes that are left. */
export type Reading = { met: LimitMet } | { room: number };

export type Check = (isRunning: boolean) => Promise<Reading>;
