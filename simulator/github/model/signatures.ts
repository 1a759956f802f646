import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Commit } from '../git/history.ts';
import type { Account } from './basic-types.ts';
import type { GitHub } from './state.ts';
import type { Repository } from './types.ts';

export function noreplyAddress({ id, login }: Account): string {
  return `${id}+${login}@users.noreply.github.com`;
}

/** Whether GitHub signed it, or its committer did, with a signing key of their account. */
export async function isVerified(gh: GitHub, repo: Repository, { sha, committer }: Commit): Promise<boolean> {
  if (repo.signedCommits.has(sha)) return true;
  const key = gh.accounts.find((account) => noreplyAddress(account) === committer.email)?.signingKey;
  if (!key) return false;
  const signers = join(repo.git.path, 'allowed-signers');
  await writeFile(signers, `${committer.email} ${key}\n`);
  return (await repo.git.attempt(['-c', `gpg.ssh.allowedSignersFile=${signers}`, 'verify-commit', sha])).ok;
}

export async function areAllVerified(gh: GitHub, repo: Repository, commits: Commit[]): Promise<boolean> {
  for (const commit of commits) if (!(await isVerified(gh, repo, commit))) return false;
  return true;
}
