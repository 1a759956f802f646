import type { z } from 'zod';
import { sameName } from '../core/names.ts';
import { type Contradictions, envName, httpUrl, section, someRepos, text } from './fields.ts';

export const registry = section({
  url: httpUrl.refine((url) => {
    const parsed = URL.parse(url);
    return !(parsed?.username || parsed?.password || parsed?.search || parsed?.hash);
  }, 'must not hold a user name, password or query; use username and token_env'),
  token_env: envName.optional(),
  token_file: text.optional(),
  username: text.regex(/^[^:]*$/, 'must not hold a colon').optional(),
  repos: someRepos.optional(),
});

type RegistrySettings = z.output<typeof registry>;

export function servesRepo({ repos }: Pick<RegistrySettings, 'repos'>, repo: string): boolean {
  return repos?.some((each) => sameName(each, repo)) ?? true;
}

export function* registryContradictions(config: {
  repos: string[];
  registries: Record<string, RegistrySettings>;
}): Contradictions {
  const entries = Object.entries(config.registries);
  for (const [index, [id, entry]] of entries.entries()) {
    if (!entry.token_env === !entry.token_file) yield [`registries/${id}`, 'give one of token_env and token_file'];
    for (const repo of entry.repos ?? []) {
      if (!servesRepo(config, repo)) yield [`registries/${id}/repos`, `${repo} is not among repos`];
    }
    const served = config.repos.filter((repo) => servesRepo(entry, repo));
    const [twin] =
      entries
        .slice(0, index)
        .find(([, other]) => other.url === entry.url && served.some((repo) => servesRepo(other, repo))) ?? [];
    if (twin) yield [`registries/${id}/url`, `${twin} has this URL too; give each its own repos`];
  }
}
