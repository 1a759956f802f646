import { z } from 'zod';
import type { Auth } from './auth.ts';
import { unlessStatus } from './errors.ts';
import { ownerAndRepo, parseReply } from './transport.ts';

const ROUTE = 'GET /repos/{owner}/{repo}/installation';
const installation = z.object({
  html_url: z.string(),
  permissions: z.record(z.string(), z.string()),
  events: z.array(z.string()),
  suspended_at: z.string().nullish(),
});
export type Installation = z.output<typeof installation>;

/** Undefined when the App is not installed on the repository. */
export async function readInstallation(
  { auth }: { auth: Auth },
  repo: string,
  signal?: AbortSignal,
): Promise<Installation | undefined> {
  const found = await unlessStatus([404], auth.asApp(ROUTE, { ...ownerAndRepo(repo), request: { signal } }));
  return found === undefined ? undefined : parseReply(installation, found, ROUTE);
}

/** Asks in the App's own name, as a token goes on reading a public repository that has left its installation. */
export async function readWithdrawal(auth: Auth, repo: string, signal?: AbortSignal): Promise<string | undefined> {
  const found = await readInstallation({ auth }, repo, signal);
  if (!found) return `Control's GitHub App is not installed on ${repo}.`;
  return found.suspended_at ? `Control's GitHub App is suspended on ${repo}.` : undefined;
}
