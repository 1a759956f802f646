import { randomUUID } from 'node:crypto';
import { shortDigest } from '../../adapters/digest.ts';
import { documents } from '../../adapters/store/document-kinds.ts';
import { updateDocument } from '../../adapters/store/documents.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';
import { repeat } from '../repeat.ts';

const RENEWALS_PER_LEASE = 6;

/**
 * Runs `work` while no other Issue merges into this branch, or returns undefined at once. The lock is a lease, so a
 * killed holder loses it; the job that `work` gets refuses to write once it may have.
 */
export async function withMergeLock<Result>(
  { store, config, log }: Ports<'config' | 'store' | 'log'>,
  job: Job,
  { repoId, branch }: { repoId: number; branch: string },
  work: (job: Job) => Promise<Result>,
): Promise<Result | undefined> {
  const lock = documents.mergeLock(repoId, shortDigest(branch));
  const holder = randomUUID();
  const leaseMs = config.recovery.heartbeat_timeout * 2;
  let safeUntil = 0;

  async function take(forMs: number, isFirst = false): Promise<boolean> {
    const now = Date.now();
    const lease = await updateDocument(store, lock, (current) => {
      const isFree = current?.holder === holder || (isFirst && (current?.until ?? 0) <= now);
      return isFree ? { holder, until: now + forMs } : current;
    });
    // Half the lease is a safety margin, for the merge call and for clocks that differ.
    safeUntil = lease?.holder === holder ? now + forMs / 2 : 0;
    return lease?.holder === holder;
  }

  if (!(await take(leaseMs, true))) return undefined;
  const stopRenewing = repeat(
    leaseMs / RENEWALS_PER_LEASE,
    async () => void (await take(leaseMs)),
    (message) => log.warn(message),
  );
  const assertCurrent = (): void => {
    job.assertCurrent();
    if (Date.now() > safeUntil) throw new Error(`Its merge lock on ${branch} has expired.`);
  };
  try {
    return await work({ ...job, assertCurrent });
  } finally {
    await stopRenewing();
    await take(0);
  }
}
