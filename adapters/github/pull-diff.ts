import { z } from 'zod';
import { type Diff, diffOf } from '../../core/diff.ts';
import type { RepoApi } from './client.ts';

const changedFiles = z.array(
  z.object({
    filename: z.string(),
    previous_filename: z.string().optional(),
    status: z.string(),
    patch: z.string().optional(),
  }),
);

/** GitHub gives each file's hunks without their header, and none for a file that is binary or long. */
export async function readPullDiff(api: RepoApi, pull: number): Promise<Diff> {
  const files = await api.list(`/pulls/${pull}/files`, {}, changedFiles);
  const patches = files.map(({ filename: path, previous_filename: before = path, status, patch }) => {
    const from = status === 'added' ? '/dev/null' : `a/${before}`;
    const to = status === 'removed' ? '/dev/null' : `b/${path}`;
    const body = patch ? `--- ${from}\n+++ ${to}\n${patch}` : 'GitHub does not show its content.';
    return { path, text: `diff --git a/${before} b/${path}\n${body}` };
  });
  return diffOf(patches);
}
