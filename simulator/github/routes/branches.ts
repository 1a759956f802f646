import { z } from 'zod';
import { NO_COMMIT } from '../git/bare-repository.ts';
import { readCommit } from '../git/history.ts';
import { accessOf, requireAccess } from '../http/caller.ts';
import { page, pageQuery, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, HttpError, moved } from '../model/errors.ts';
import { retarget } from '../model/pulls.ts';
import { setRef, updateRef } from '../model/refs.ts';
import { protectionOf, rulesFor } from '../model/rules.ts';
import { branchesOf, branchTip, fullName, pullsOf, recordWrite } from '../model/state.ts';
import { renderBranch, renderListedBranch, renderRef } from '../render/commit.ts';
import { apiUrl } from '../render/repository.ts';
import { renderProtection, renderRuleset } from '../render/rules.ts';
import { setDefaultBranch } from './repositories.ts';

const newRef = z.strictObject({ ref: z.string().regex(/^refs\/(heads|tags)\/./), sha: z.string() });
const renaming = z.strictObject({ new_name: z.string() });

/** Pull requests aimed at the branch follow it. Those made from it close, as on GitHub. */
async function renameBranch({ gh, repo, actor }: RepoCall, from: string, to: string, sha: string): Promise<void> {
  await setRef(repo, `refs/heads/${to}`, sha);
  repo.refs.set(`refs/heads/${to}`, sha);
  repo.renamedBranches.set(from, to);
  recordWrite(gh, repo, actor, { kind: 'branch.renamed', ref: `refs/heads/${from}`, name: to, sha });
  if (from === repo.defaultBranch) await setDefaultBranch(gh, repo, actor, to);
  for (const issue of pullsOf(repo)) {
    if (issue.pull.base !== from) continue;
    if (issue.state === 'open') await retarget(gh, issue, actor, to, issue.pull.baseSha);
    else issue.pull.base = to;
  }
  await updateRef(gh, repo, actor, `refs/heads/${from}`, NO_COMMIT);
}

export const branchRoutes: Route[] = [
  repoRoute('GET /git/ref/{ref}', {}, ({ gh, repo, params }) => {
    const ref = `refs/${params.ref}`;
    return { json: renderRef(gh, repo, ref, found(repo.refs.get(ref))) };
  }),

  repoRoute('POST /git/refs', { needs: 'write', body: newRef }, async (call) => {
    const { ref, sha } = call.body;
    if (call.repo.refs.has(ref)) throw new HttpError(422, 'Reference already exists');
    if ((await call.repo.git.resolve(sha)) !== sha) throw new HttpError(422, 'Object does not exist');
    await updateRef(call.gh, call.repo, call.actor, ref, sha);
    return { status: 201, json: renderRef(call.gh, call.repo, ref, sha) };
  }),

  repoRoute('DELETE /git/refs/{ref}', { needs: 'write' }, async ({ gh, repo, actor, params }) => {
    const ref = `refs/${params.ref}`;
    if (!repo.refs.has(ref)) throw new HttpError(422, 'Reference does not exist');
    if (ref === `refs/heads/${repo.defaultBranch}`) throw new HttpError(422, 'Cannot delete the default branch');
    if (protectionOf(repo, ref.replace(/^refs\/heads\//, '')))
      throw new HttpError(422, 'Cannot delete this protected branch');
    await updateRef(gh, repo, actor, ref, NO_COMMIT);
    return { status: 204 };
  }),

  repoRoute('GET /branches', { query: pageQuery }, (call) =>
    page(call, branchesOf(call.repo), ({ name, sha }) => renderListedBranch(call.gh, call.repo, name, sha)),
  ),

  repoRoute('GET /branches/{branch}', {}, async ({ gh, repo, params: { branch = '' } }) => {
    const sha = branchTip(repo, branch);
    const newName = repo.renamedBranches.get(branch);
    if (!sha && newName) throw moved('GET', `${apiUrl(gh, repo)}/branches/${encodeURIComponent(newName)}`);
    return { json: renderBranch(gh, repo, branch, await readCommit(repo.git, found(sha, 'Branch not found'))) };
  }),

  repoRoute('POST /branches/{branch}/rename', { needs: 'write', body: renaming }, async (call) => {
    const { gh, repo, body } = call;
    const { branch = '' } = call.params;
    const sha = found(branchTip(repo, branch), 'Branch not found');
    if (branch === repo.defaultBranch) requireAccess(call.caller, repo, 'admin');
    if (branchTip(repo, body.new_name)) throw new HttpError(422, 'New branch already exists');
    await renameBranch(call, branch, body.new_name, sha);
    return { status: 201, json: renderBranch(gh, repo, body.new_name, await readCommit(repo.git, sha)) };
  }),
];

export const rulesRoute: Route = repoRoute('GET /rules/branches/{branch}', { query: pageQuery }, (call) => {
  const { repo, params } = call;
  if (repo.rulesHidden) {
    throw new HttpError(403, 'Upgrade to GitHub Pro or make this repository public to enable this feature.');
  }
  const rulesets = rulesFor(repo, params.branch ?? '').filter(({ source }) => source === 'ruleset');
  const entries = rulesets.flatMap((rules) => renderRuleset(repo, rules));
  return page(call, entries, (rule) => rule);
});

export const rulesetRoute: Route = repoRoute('GET /rulesets/{ruleset_id}', {}, ({ repo, caller, params }) => {
  const { id, name } = found(
    repo.rules.find(({ id, source }) => source === 'ruleset' && id === Number(params.ruleset_id)),
  );
  const current_user_can_bypass = accessOf(caller, repo) === 'admin' ? 'always' : 'never';
  return { json: { id, name, source: fullName(repo), enforcement: 'active', current_user_can_bypass } };
});

export const protectionRoute: Route = repoRoute(
  'GET /branches/{branch}/protection',
  {},
  ({ repo, caller, url, params: { branch = '' } }) => {
    // An installation that gets this far holds the Administration permission.
    if (!caller.token && accessOf(caller, repo) !== 'admin') throw new HttpError(404, 'Not Found');
    found(branchTip(repo, branch), 'Branch not found');
    return { json: renderProtection(url.href, found(protectionOf(repo, branch), 'Branch not protected')) };
  },
);
