import { found } from '../model/errors.ts';
import type { GitHub } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import { anonymous, authenticateToken, type Caller, canSee, requireAccess, requireAppPermission } from './caller.ts';

/** What a git or Git LFS request asks for. */
export interface GitAccess {
  target: Repository | undefined;
  writing: boolean;
}

function isOpenToAll({ target, writing }: GitAccess): boolean {
  return !writing && target?.private === false;
}

export function authenticateGit(gh: GitHub, authorization: string | undefined, access: GitAccess): Caller {
  return !authorization && isOpenToAll(access) ? anonymous() : authenticateToken(gh, authorization);
}

export function authorizeGit(gh: GitHub, caller: Caller, access: GitAccess): Repository {
  const { target, writing } = access;
  if (isOpenToAll(access)) return found(target);
  const repo = found(target && canSee(gh, caller, target) ? target : undefined, 'Repository not found.');
  requireAppPermission(caller, ['contents'], writing ? 'write' : 'read');
  if (writing) requireAccess(caller, repo, 'write');
  return repo;
}
