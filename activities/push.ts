import { setTimeout as sleep } from 'node:timers/promises';
import { changesBetween } from '../adapters/git/changes.ts';
import { GitError } from '../adapters/git/git.ts';
import { uploadLfs } from '../adapters/git/lfs.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import { Staging } from '../adapters/git/staging.ts';
import { LfsObjects } from '../adapters/store/lfs-objects.ts';
import { type ActiveRecord, baseOf } from '../core/issue/record.ts';
import type { BaseHistory, Candidate } from '../core/issue/state.ts';
import { sortPushRefusal } from '../core/pull/refusals.ts';
import type { WaitingChange } from '../core/wording/push-approval.ts';
import { stageCandidate } from './candidate.ts';
import type { Job } from './job.ts';
import { type MirrorPorts, type Origin, withMirror } from './origin.ts';
import { findUnapproved } from './outsider-ci.ts';
import type { Ports } from './ports.ts';
import { traceCandidate } from './pull/withdrawal.ts';

export type PushPorts = Ports<'config' | 'store' | 'host' | 'mirrors'>;

/** GitHub may not know a new token of an App for this long. */
const NEW_TOKEN_MS = 5000;

export type PushResult =
  /** `isTip` is false when a person has built on it already. */
  | { kind: 'arrived'; isTip: boolean; history?: BaseHistory }
  | { kind: 'moved'; to: string | undefined }
  | { kind: 'unapproved'; change: WaitingChange }
  | { kind: 'replay' }
  | { kind: 'no-base' }
  | { kind: 'refused'; cause: string; output: string };

export interface Push {
  origin: Origin;
  record: ActiveRecord;
  candidate: Candidate;
  /** An earlier attempt may have pushed it. */
  isResumed: boolean;
}

/**
 * Pushes a candidate, unless it holds a withdrawn commit or needs a person's approval. A refusal that passes by itself
 * is thrown.
 */
export async function pushCandidate(ports: PushPorts, job: Job, push: Push, mayWait = true): Promise<PushResult> {
  try {
    return await withMirror(ports, push.record, (mirror, scratch) => pushFrom(ports, job, push, { mirror, scratch }));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const refusal = sortPushRefusal(error.output);
    if (refusal.kind === 'passing') throw error;
    if (refusal.kind === 'credentials' && mayWait) {
      await sleep(NEW_TOKEN_MS, undefined, { signal: job.signal });
      return pushCandidate(ports, job, push, false);
    }
    if (refusal.kind === 'workflows' && (await isBehindOnWorkflows(ports, push))) return { kind: 'replay' };
    return { kind: 'refused', cause: refusal.cause, output: error.output };
  }
}

async function pushFrom(
  ports: Ports<'config' | 'store'>,
  job: Job,
  { origin, record, candidate, isResumed }: Push,
  { mirror, scratch }: { mirror: Mirror; scratch: string },
): Promise<PushResult> {
  const { remote, repo } = origin;
  const { branch, delivery } = record.work;
  const { defaultBranch } = repo;
  async function hasArrived(): Promise<boolean> {
    const tip = await mirror.fetchBranch(remote, branch);
    return tip !== undefined && (await mirror.contains(tip, candidate.sha));
  }

  const base = baseOf(record.work, defaultBranch);
  const tip = await mirror.fetchBranch(remote, base);
  if (!tip) return { kind: 'no-base' };
  const history = await traceCandidate({ ports, record, mirror, remote, base, tip, defaultBranch }, candidate);
  if (!history) return isResumed && (await hasArrived()) ? { kind: 'arrived', isTip: false } : { kind: 'replay' };

  const staging = await stageCandidate(ports, { mirror, remote, scratch }, record, candidate);
  const change = await findUnapproved(ports, { origin, record, candidate, mirror, staging, base, tip });
  if (change) return { kind: 'unapproved', change };
  await uploadLfs(staging, remote, candidate, new LfsObjects(ports.store, record));
  job.assertCurrent();
  const outcome = await staging.ensurePushed(remote, branch, candidate.sha, delivery.head?.sha);
  if ('pushed' in outcome) return { kind: 'arrived', isTip: true, history };
  return (await hasArrived()) ? { kind: 'arrived', isTip: false, history } : { kind: 'moved', to: outcome.movedTo };
}

/** GitHub takes a new branch's older workflow files for a change to them. */
async function isBehindOnWorkflows(ports: MirrorPorts, { origin, record, candidate }: Push): Promise<boolean> {
  const [start] = candidate.parents;
  if (record.work.delivery.head || !start) return false;
  return withMirror(ports, record, async (mirror, scratch) => {
    const tip = await mirror.fetchBranch(origin.remote, baseOf(record.work, origin.repo.defaultBranch));
    const changes = tip ? await changesBetween(await Staging.create(scratch, mirror), start, tip) : [];
    return changes.some(({ path }) => path.startsWith('.github/workflows/'));
  });
}
