import { z } from 'zod';
import { readBase } from '../adapters/github/branch.ts';
import type { RepoApi } from '../adapters/github/client.ts';
import { readDiff, saveDiff } from '../adapters/store/diffs.ts';
import type { Candidate } from '../core/issue/state.ts';
import { short } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import { storeCandidate } from './candidate.ts';
import type { GitContext, Origin } from './origin.ts';
import type { Ports } from './ports.ts';

type SignContext = GitContext<Ports<'config' | 'store'>>;

const signedCommit = z.object({
  sha: z.string(),
  verification: z.object({ verified: z.boolean(), reason: z.string() }),
});

export async function requiresSignatures({ api, repo }: Origin, base: string): Promise<boolean> {
  const { restrictions = [] } = await (await readBase(api, repo, base)).readAllRules();
  return restrictions.some(({ type }) => type === 'required_signatures');
}

/**
 * Has GitHub make the commit again, which signs it for an App. The tree gets there on a ref that is no branch, so that
 * no rule or workflow sees the unsigned commit. Returns the new commit, or why GitHub did not sign it.
 */
export async function signOnGitHub(
  ctx: SignContext,
  api: RepoApi,
  candidate: Candidate,
): Promise<{ sha: string } | { refused: string }> {
  const { ports, record, staging, remote } = ctx;
  const { parents } = candidate;
  const [tree, message] = await Promise.all([staging.treeOf(candidate.sha), staging.messageOf(candidate.sha)]);
  const { sha, verification } = await staging.whileUploaded(
    remote,
    `refs/control/signing/${record.number}`,
    candidate.sha,
    () => api.write('POST', '/git/commits', { message, tree, parents }, signedCommit),
  );
  if (!verification.verified) return { refused: `GitHub did not sign it (${verification.reason}).` };
  await staging.fetchCommit(remote, sha);
  const made = await staging.git(['log', '-1', '--format=%T %P', sha, '--']);
  if (made !== [tree, ...parents].join(' '))
    return { refused: `GitHub signed ${short(sha)}, which is not the same change.` };
  await storeCandidate(ctx, { sha, parents });
  await ports.store.write(
    keys.verifyLog(record, sha),
    (await ports.store.read(keys.verifyLog(record, candidate.sha))) ?? '',
  );
  const diff = await readDiff(ports.store, keys.commitDiff(record));
  if (diff?.sha === candidate.sha) await saveDiff(ports.store, keys.commitDiff(record), { ...diff, sha });
  return { sha };
}
