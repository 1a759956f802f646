import type { Config } from '../../config/control-schema.ts';
import { hostOf } from '../../config/proxy.ts';
import { sameName } from '../../core/names.ts';
import { formatHost, normalHosts } from '../gateway/host-rules.ts';
import type { SubmoduleAccess } from '../git/submodules.ts';
import { unlessStatus } from '../github/errors.ts';

/** Credentials for the repositories that the operator serves or lists, and no hosts but those that a sandbox may reach. */
export function submoduleAccess(
  { repos, submodule_repos, sandbox }: Config,
  token: (repo: string) => Promise<string>,
  trustsUnpublished = false,
): SubmoduleAccess {
  return {
    trustsUnpublished,
    tokenFor(repo) {
      if (![...repos, ...submodule_repos].some((listed) => sameName(listed, repo))) return undefined;
      // An App has no token where it is not installed, and the repository may be public.
      return async () => (await unlessStatus([404], token(repo))) ?? '';
    },
    allowsHost: (url) => normalHosts(sandbox.allow_hosts).includes(formatHost(hostOf(url))),
  };
}
