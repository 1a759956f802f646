import { z } from 'zod';
import { readRepoOutages } from '../../adapters/store/repo-outages.ts';
import type { Context } from './operation.ts';

export const outageView = z.object({
  scope: z.string().describe('repo:OWNER/NAME, endpoint:NAME, host:NAME or daily-budget'),
  reason: z.string(),
  until: z.string().describe('when it is next tried'),
});

/** The repositories that hang, fail or refuse Control, in the form of the scheduler's outages. */
export async function repoOutages(
  { store, config }: Pick<Context, 'store' | 'config'>,
  only: (repo: string) => boolean = () => true,
): Promise<z.output<typeof outageView>[]> {
  return (await readRepoOutages(store, config.repos))
    .filter(({ repo }) => only(repo))
    .map(({ repo, reason, nextTryAt }) => ({
      scope: `repo:${repo}`,
      reason,
      until: new Date(nextTryAt).toISOString(),
    }));
}
