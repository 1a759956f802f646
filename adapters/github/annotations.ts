import { z } from 'zod';
import type { CiCheck } from '../../core/pull/facts.ts';
import { clip, oneLine } from '../../core/wording/text.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';

const MAX_ANNOTATIONS = 50;
const MAX_MESSAGE = 500;
/** Where GitHub puts remarks that are about no file. */
const NO_FILE = '.github';

/** GitHub calls such a job a failure like any other, and only these words tell that it ran nothing. */
const NO_RUNNER = /^The job was not (acquired|started because it repeatedly failed to be acquired)/;
const NOT_STARTED =
  /^The job was not started|^(Branch|Tag) .* is not allowed to deploy to |^The deployment was rejected/;

const annotations = z.array(
  z.object({
    path: z.string(),
    start_line: z.number(),
    annotation_level: z.string().nullable(),
    message: z
      .string()
      .nullable()
      .transform((message) => clip(message ?? '', MAX_MESSAGE)),
  }),
);

/** A failed check, with what its annotations add. */
export async function withAnnotations(api: RepoApi, check: CiCheck): Promise<CiCheck> {
  const params = { check_run_id: check.id, per_page: MAX_ANNOTATIONS };
  const all =
    (await unlessStatus([403, 404], api.get('/check-runs/{check_run_id}/annotations', params, annotations))) ?? [];
  const saying = (words: RegExp): string | undefined =>
    check.actionsSuite ? all.find(({ message }) => words.test(message))?.message : undefined;

  if (saying(NO_RUNNER)) return { ...check, state: 'cancelled', waitsFor: 'a runner, as none took the job' };
  const cause = saying(NOT_STARTED);
  if (cause) {
    const remedy = 'Once an owner has mended that, run it again on GitHub.';
    const needsPerson = `${oneLine(check.name, 60)} did not start. GitHub says: "${oneLine(cause, 300)}" ${remedy}`;
    return { ...check, state: 'cancelled', needsPerson };
  }
  // The end of a long text is what the agent gets.
  const lines = all
    .toSorted((a, b) => Number(a.annotation_level === 'failure') - Number(b.annotation_level === 'failure'))
    .map(({ path, start_line, message }) => (path === NO_FILE ? message : `${path}:${start_line}: ${message}`));
  return { ...check, says: [check.says, ...lines].filter(Boolean).join('\n') };
}
