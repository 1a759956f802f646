import { changesBetween, patchesBetween } from '../adapters/git/changes.ts';
import { forkPointIfAny } from '../adapters/git/measure.ts';
import { mergeCommits } from '../adapters/git/merge.ts';
import type { Staging } from '../adapters/git/staging.ts';
import { readWorkflows } from '../adapters/git/workflows.ts';
import { readOutsider } from '../adapters/github/approved-text.ts';
import type { RepoApi } from '../adapters/github/client.ts';
import { ensureComment } from '../adapters/github/comments.ts';
import { createTrust } from '../adapters/github/trust.ts';
import { BUNDLE_REF } from '../adapters/workspaces/inside/names.mjs';
import { findExposures } from '../core/ci-secrets/exposure.ts';
import { isPushApproved, outsiderOf } from '../core/issue/publishing.ts';
import type { Candidate } from '../core/issue/state.ts';
import { keys } from '../core/store-keys.ts';
import { changeMarker } from '../core/wording/markers.ts';
import { changeComment, type WaitingChange, whyApprovalIsNeeded } from '../core/wording/push-approval.ts';
import type { GitContext, Origin } from './origin.ts';
import type { Ports } from './ports.ts';
import type { BaseContext } from './pull/withdrawal.ts';

type PushContext = BaseContext & GitContext<Ports<'config' | 'store'>>;

/** The change, if an outsider's text shaped it, CI would run it with secrets, and nobody has approved it. */
export async function findUnapproved(
  ctx: PushContext,
  api: RepoApi,
  candidate: Candidate,
): Promise<WaitingChange | undefined> {
  const { ports, record, mirror, remote, staging, base, defaultBranch, tip } = ctx;
  const { sha, parents } = candidate;
  const { work } = record;
  const known = outsiderOf(record);
  // A commit without parents is on the branch already.
  if (known === null || parents.length === 0 || isPushApproved(work, sha)) return undefined;
  const read = await mirror.readPolicy(tip);
  const policy = 'value' in read ? read.value : undefined;
  if (policy?.outsider_ci === 'run') return undefined;
  if (work.pushApproval?.by && (await onlyMergesBase(staging, candidate))) return undefined;

  const branchTip = await mirror.fetchBranch(remote, work.branch);
  const isPushed = branchTip !== undefined && (await mirror.contains(branchTip, sha));
  if (isPushed && work.delivery.pull) return undefined;
  const fork = await forkPointIfAny(staging, tip, sha);
  const [parent = tip] = parents;
  const pathsSince = async (from: string | undefined): Promise<string[] | undefined> =>
    from ? (await changesBetween(staging, from, sha)).map(({ path }) => path) : undefined;
  const exposures = findExposures({
    branch: work.branch,
    base,
    createsBranch: !branchTip,
    opensPull: !work.delivery.pull,
    isMergedByControl: policy?.merge !== 'manual',
    // A merge can bring so many commits that GitHub does not look at their paths.
    pushedPaths: parents.length > 1 ? undefined : await pathsSince(branchTip ? parent : fork),
    pullPaths: await pathsSince(fork),
    workflows: await readWorkflows(staging, {
      commit: sha,
      merged: fork ? (await mergeCommits(staging, sha, tip)).tree : tip,
      base: tip,
      defaultBranch: base === defaultBranch ? tip : ((await mirror.fetchBranch(remote, defaultBranch)) ?? tip),
    }),
  });
  if (exposures.length === 0) return undefined;

  const trust = createTrust(api, ports.config.github.trusted_bots);
  const outsider =
    known ?? (await readOutsider(api, record.number, trust, await ports.store.read(keys.sourceOf(record))));
  if (!outsider) return undefined;
  const patches = await patchesBetween(staging, fork ?? parent, sha);
  return { sha, outsider, exposures, patches, bundle: { key: keys.candidate(record, sha), ref: BUNDLE_REF } };
}

/** Such a commit adds nothing that the agent wrote. */
async function onlyMergesBase(staging: Staging, { sha, parents: [head, merged] }: Candidate): Promise<boolean> {
  if (!head || !merged) return false;
  return (await mergeCommits(staging, head, merged)).tree === (await staging.treeOf(sha));
}

/** Shows the change on the Issue, and returns why it waits. */
export async function askForApproval(
  { redactor }: Ports<'redactor'>,
  { api }: Origin,
  issue: number,
  change: WaitingChange,
): Promise<string> {
  const patches = change.patches.map((patch) => ({ ...patch, text: redactor.scrub(patch.text) }));
  const body = redactor.scrub(changeComment({ ...change, patches }));
  await ensureComment(api, { issue, marker: changeMarker(change.sha), body });
  return redactor.scrub(whyApprovalIsNeeded(change));
}
