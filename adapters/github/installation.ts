import { z } from 'zod';
import type { Auth } from './auth.ts';
import { unlessStatus } from './errors.ts';
import { ownerAndRepo, parseReply } from './transport.ts';

const ROUTE = 'GET /repos/{owner}/{repo}/installation';
const installationSchema = z.object({ suspended_at: z.string().nullish() });

/** Asks in the App's own name, as a token goes on reading a public repository that has left its installation. */
export async function readWithdrawal(auth: Auth, repo: string, signal?: AbortSignal): Promise<string | undefined> {
  const found = await unlessStatus([404], auth.asApp(ROUTE, { ...ownerAndRepo(repo), request: { signal } }));
  if (found === undefined) return `Control's GitHub App is not installed on ${repo}.`;
  const { suspended_at: suspended } = parseReply(installationSchema, found, ROUTE);
  return suspended ? `Control's GitHub App is suspended on ${repo}.` : undefined;
}
