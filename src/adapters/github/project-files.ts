import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { MAX_POLICY_BYTES, POLICY_PATH, type Policy, parsePolicy } from '../../config/policy.ts';
import { PROJECT_FILES, type ProjectFiles } from '../../config/propose-policy.ts';
import type { Parsed } from '../../config/yaml-file.ts';
import type { DirectClient } from './direct-client.ts';
import { unlessStatus } from './transport.ts';

const entries = z.array(z.object({ type: z.string(), path: z.string(), size: z.number() }));

/** From the default branch, with no checkout. */
export async function readProjectFiles(github: DirectClient, repo: string): Promise<ProjectFiles> {
  const present = (await filesIn(github, repo, '')).filter(({ path }) => PROJECT_FILES.includes(path));
  return Object.fromEntries(await Promise.all(present.map(async ({ path }) => [path, await read(github, repo, path)])));
}

/** The policy on the default branch, or undefined when there is none. */
export async function readCommittedPolicy(github: DirectClient, repo: string): Promise<Parsed<Policy> | undefined> {
  const alike = (await filesIn(github, repo, '.github')).filter(({ path }) => /\/control\.ya?ml$/i.test(path));
  const file = alike.find(({ path }) => path === POLICY_PATH) ?? alike[0];
  if (!file) return undefined;
  if (file.size > MAX_POLICY_BYTES)
    return { problems: [`${file.path}: is larger than ${MAX_POLICY_BYTES / 1024} KiB`] };
  return parsePolicy(await read(github, repo, file.path), file.path);
}

async function filesIn(github: DirectClient, repo: string, folder: string): Promise<z.output<typeof entries>> {
  const reply = await unlessStatus([404], github.request('GET', repo, `/contents/${folder}`));
  return Array.isArray(reply?.data) ? entries.parse(reply.data).filter(({ type }) => type === 'file') : [];
}

/** Raw, because the JSON form leaves out the content of a file over 1 MB, as lock files often are. */
async function read(github: DirectClient, repo: string, path: string): Promise<string> {
  const raw = { headers: { accept: 'application/vnd.github.raw' }, request: { parseSuccessResponseBody: false } };
  return text((await github.request('GET', repo, `/contents/${path}`, raw)).data as ReadableStream);
}
