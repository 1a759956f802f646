import type { Hub } from '../model/hub.ts';
import { found } from '../model/refusal.ts';
import type { Repository } from '../model/types.ts';
import { anonymous, authenticateToken, type Caller, canSee, requireAccess, requireGrant } from './caller.ts';

/** What a git or Git LFS request asks for. */
export interface GitAccess {
  target: Repository | undefined;
  writing: boolean;
}

function isOpenToAll({ target, writing }: GitAccess): boolean {
  return !writing && target?.private === false;
}

export function authenticateGit(hub: Hub, authorization: string | undefined, access: GitAccess): Caller {
  return !authorization && isOpenToAll(access) ? anonymous() : authenticateToken(hub, authorization);
}

export function authorizeGit(hub: Hub, caller: Caller, access: GitAccess): Repository {
  const { target, writing } = access;
  if (isOpenToAll(access)) return found(target);
  const repo = found(target && canSee(hub, caller, target) ? target : undefined, 'Repository not found.');
  requireGrant(caller, ['contents'], writing ? 'write' : 'read');
  if (writing) requireAccess(caller, repo, 'write');
  return repo;
}
