import { z } from 'zod';
import { accessOf } from '../http/caller.ts';
import { type Reply, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, invalid } from '../model/errors.ts';
import { emit } from '../model/events.ts';
import { REPOSITORY_NAME } from '../model/setup.ts';
import { branchTip, findAccount, fullName, type GitHub, permissionOf, recordWrite, sameName } from '../model/state.ts';
import type { Account, Permission, Repository } from '../model/types.ts';
import { renderAccount } from '../render/account.ts';
import { renderPermissions, renderRepository } from '../render/repository.ts';

const LEGACY_NAMES: Partial<Record<Permission, Permission>> = { maintain: 'write', triage: 'read' };

const changes = z.strictObject({
  name: z.string().regex(REPOSITORY_NAME).optional(),
  default_branch: z.string().optional(),
  allow_merge_commit: z.boolean().optional(),
  allow_squash_merge: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
  delete_branch_on_merge: z.boolean().optional(),
});

export async function setDefaultBranch(gh: GitHub, repo: Repository, actor: Account, branch: string): Promise<void> {
  const from = repo.defaultBranch;
  if (branch === from) return;
  await repo.git.setDefaultBranch(branch);
  repo.defaultBranch = branch;
  recordWrite(gh, repo, actor, { kind: 'repository.edited', name: branch });
  emit(gh, repo, actor, 'repository', { action: 'edited', changes: { default_branch: { from } } });
}

function rename({ gh, repo, actor }: RepoCall, name: string): void {
  const from = repo.name;
  if (name === from) return;
  if (gh.repositories.some((other) => other !== repo && other.owner === repo.owner && sameName(other.name, name))) {
    throw invalid({ resource: 'Repository', field: 'name', code: 'already_exists' });
  }
  repo.formerNames.push(fullName(repo));
  repo.name = name;
  recordWrite(gh, repo, actor, { kind: 'repository.renamed', id: repo.id, name });
  emit(gh, repo, actor, 'repository', { action: 'renamed', changes: { repository: { name: { from } } } });
}

function show({ gh, repo, caller }: RepoCall): Reply {
  // An installation holds no role, whatever its token may do.
  const permissions = renderPermissions(caller.token ? 'none' : accessOf(caller, repo));
  return { json: { ...renderRepository(gh, repo), permissions } };
}

export const repositoryRoutes: Route[] = [
  repoRoute('GET /', {}, show),

  repoRoute('PATCH /', { needs: 'admin', body: changes }, async (call) => {
    const { gh, repo, actor, body } = call;
    const { name = repo.name, default_branch: branch = repo.defaultBranch, ...settings } = body;
    if (!branchTip(repo, branch)) throw invalid({ resource: 'Repository', field: 'default_branch', code: 'invalid' });
    rename(call, name);
    Object.assign(repo.settings, settings);
    if (Object.keys(settings).length > 0) recordWrite(gh, repo, actor, { kind: 'repository.edited' });
    await setDefaultBranch(gh, repo, actor, branch);
    return show(call);
  }),

  repoRoute('GET /collaborators/{username}/permission', { needs: 'write' }, (call) => {
    const { username = '' } = call.params;
    const account = found(findAccount(call.gh, username), `${username} is not a user`);
    const role = permissionOf(call.repo, account);
    const user = { ...renderAccount(call.gh, account), role_name: role, permissions: renderPermissions(role) };
    return { json: { permission: LEGACY_NAMES[role] ?? role, role_name: role, user } };
  }),
];
