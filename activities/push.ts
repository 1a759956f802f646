import { setTimeout as sleep } from 'node:timers/promises';
import { changesBetween } from '../adapters/git/changes.ts';
import { GitError } from '../adapters/git/git.ts';
import { uploadLfs } from '../adapters/git/lfs.ts';
import { NEW_TOKEN_MS } from '../adapters/github/new-token.ts';
import { LfsObjects } from '../adapters/store/lfs-objects.ts';
import { type ActiveRecord, baseOf } from '../core/issue/record.ts';
import type { BaseHistory, Candidate } from '../core/issue/state.ts';
import { sortPushRefusal } from '../core/pull/refusals.ts';
import { signerOf } from '../core/settings.ts';
import type { WaitingChange } from '../core/wording/push-approval.ts';
import { stageCandidate } from './candidate.ts';
import type { Job } from './job.ts';
import { type GitContext, type MirrorPorts, type Origin, withGit } from './origin.ts';
import { findUnapproved } from './outsider-ci.ts';
import type { Ports } from './ports.ts';
import { traceCandidate } from './pull/withdrawal.ts';
import { requiresSignatures, signOnGitHub } from './sign.ts';

export type PushPorts = Ports<'config' | 'store' | 'host' | 'mirrors'>;

export type PushResult =
  /** `isTip` is false when a person has built on it already. */
  | { kind: 'arrived'; isTip: boolean; history?: BaseHistory }
  | { kind: 'moved'; to: string | undefined }
  | { kind: 'unapproved'; change: WaitingChange }
  /** GitHub has made a signed commit of the same change, which is to be pushed instead. */
  | { kind: 'signed'; sha: string }
  | { kind: 'replay' }
  | { kind: 'no-base' }
  | { kind: 'refused'; cause: string; output: string };

export interface Push {
  origin: Origin;
  record: ActiveRecord;
  candidate: Candidate;
  /** An earlier attempt may have pushed it. */
  isResumed: boolean;
  /** The branch has refused it for having no signature. */
  mustSign?: boolean;
}

/**
 * Pushes a candidate, unless it holds a withdrawn commit or needs a person's approval. A refusal that passes by itself
 * is thrown.
 */
export async function pushCandidate(ports: PushPorts, job: Job, push: Push, mayWait = true): Promise<PushResult> {
  try {
    return await withGit(ports, push.record, push.origin.remote, (git) => pushFrom(git, job, push));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const refusal = sortPushRefusal(error.output);
    if (refusal.kind === 'passing') throw error;
    if (refusal.kind === 'credentials' && mayWait) {
      await sleep(NEW_TOKEN_MS, undefined, { signal: job.signal });
      return pushCandidate(ports, job, push, false);
    }
    if (refusal.kind === 'unsigned' && !push.mustSign && canBeSigned(ports, push.candidate))
      return pushCandidate(ports, job, { ...push, mustSign: true }, mayWait);
    if (refusal.kind === 'workflows' && (await isBehindOnWorkflows(ports, push))) return { kind: 'replay' };
    return { kind: 'refused', cause: refusal.cause, output: error.output };
  }
}

async function pushFrom(git: GitContext<PushPorts>, job: Job, push: Push): Promise<PushResult> {
  const { ports, mirror, remote, staging } = git;
  const { origin, record, candidate, isResumed } = push;
  const { branch, delivery } = record.work;
  const { defaultBranch } = origin.repo;
  async function hasArrived(): Promise<boolean> {
    const tip = await mirror.fetchBranch(remote, branch);
    return tip !== undefined && (await mirror.contains(tip, candidate.sha));
  }

  const base = baseOf(record.work, defaultBranch);
  const tip = await mirror.fetchBranch(remote, base);
  if (!tip) return { kind: 'no-base' };
  const ctx = { ...git, base, tip, defaultBranch };
  const history = await traceCandidate(ctx, candidate);
  if (!history) return isResumed && (await hasArrived()) ? { kind: 'arrived', isTip: false } : { kind: 'replay' };

  await stageCandidate(ctx, candidate);
  const change = await findUnapproved(ctx, origin.api, candidate);
  if (change) return { kind: 'unapproved', change };
  await uploadLfs(staging, remote, candidate, new LfsObjects(ports.store, record));
  job.assertCurrent();
  const isToBeSigned = canBeSigned(ports, candidate) && (push.mustSign || (await requiresSignatures(origin, base)));
  if (isToBeSigned && !(isResumed && (await hasArrived()))) {
    const signed = await signOnGitHub(ctx, origin.api, candidate);
    return 'sha' in signed ? { kind: 'signed', ...signed } : { kind: 'refused', cause: signed.refused, output: '' };
  }
  const outcome = await staging.ensurePushed(remote, branch, candidate.sha, delivery.head?.sha, !record.adopted);
  if ('pushed' in outcome) return { kind: 'arrived', isTip: true, history };
  return (await hasArrived()) ? { kind: 'arrived', isTip: false, history } : { kind: 'moved', to: outcome.movedTo };
}

function canBeSigned({ config }: Ports<'config'>, { parents, isSigned }: Candidate): boolean {
  return signerOf(config) === 'github' && parents.length > 0 && !isSigned;
}

/** GitHub takes a new branch's older workflow files for a change to them. */
async function isBehindOnWorkflows(ports: MirrorPorts, { origin, record, candidate }: Push): Promise<boolean> {
  const [start] = candidate.parents;
  if (record.work.delivery.head || !start) return false;
  return withGit(ports, record, origin.remote, async ({ mirror, staging }) => {
    const tip = await mirror.fetchBranch(origin.remote, baseOf(record.work, origin.repo.defaultBranch));
    const changes = tip ? await changesBetween(staging, start, tip) : [];
    return changes.some(({ path }) => path.startsWith('.github/workflows/'));
  });
}
