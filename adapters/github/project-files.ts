import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { type Policy, readPolicyAmong } from '../../config/policy.ts';
import { PROJECT_FILES, type ProjectFiles } from '../../config/project-files.ts';
import type { Parsed } from '../../config/yaml-file.ts';
import type { DirectClient } from './direct-client.ts';
import { unlessStatus } from './errors.ts';

const entries = z.array(
  z
    .object({ type: z.string(), path: z.string(), size: z.number() })
    .transform(({ type, ...entry }) => ({ ...entry, isPlain: type === 'file' })),
);

/** From the default branch, with no checkout. */
export async function readProjectFiles(github: DirectClient, repo: string): Promise<ProjectFiles> {
  const present = (await entriesIn(github, repo, '')).filter(
    ({ path, isPlain }) => isPlain && PROJECT_FILES.includes(path),
  );
  return Object.fromEntries(await Promise.all(present.map(async ({ path }) => [path, await read(github, repo, path)])));
}

/** The policy on the default branch, or undefined when there is none. */
export async function readCommittedPolicy(github: DirectClient, repo: string): Promise<Parsed<Policy> | undefined> {
  return readPolicyAmong(await entriesIn(github, repo, '.github'), ({ path }) => read(github, repo, path));
}

async function entriesIn(github: DirectClient, repo: string, folder: string): Promise<z.output<typeof entries>> {
  const reply = await unlessStatus([404], github.request('GET', repo, `/contents/${folder}`));
  return Array.isArray(reply?.data) ? entries.parse(reply.data) : [];
}

/** Raw, because the JSON form leaves out the content of a file over 1 MB, as lock files often are. */
async function read(github: DirectClient, repo: string, path: string): Promise<string> {
  const raw = { headers: { accept: 'application/vnd.github.raw' }, request: { parseSuccessResponseBody: false } };
  return text((await github.request('GET', repo, `/contents/${path}`, raw)).data as ReadableStream);
}
