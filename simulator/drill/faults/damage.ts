import { globSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { issueOfBranch } from '../../../core/names.ts';
import type { LocalGitHub } from '../../github/local-github.ts';
import type { Write } from '../../github/model/types.ts';
import { REPO } from '../fixtures.ts';
import type { PlannedFault } from './plan.ts';
import { variantOf } from './schedule.ts';

const KEPT_BYTES = 10;

/**
 * Cuts a stored document short, and returns its key. It is the record of the pull request's Issue where the write was
 * about one, as no session of that Issue runs then.
 */
export function damageFile(
  store: string,
  github: LocalGitHub,
  fault: PlannedFault,
  { number }: Write,
): string | undefined {
  const { id } = github.repository(REPO);
  const pull = github.pulls(REPO).find((each) => each.number === number);
  const others = [`journals/issue-${id}-${number ?? '*'}`, 'days/*', `watched/${id}`];
  const key = pull ? `records/issue-${id}-${issueOfBranch(pull.head)}` : variantOf(fault, others);
  const [file] = globSync(`${key}~document/text-*`, { cwd: store });
  try {
    if (file) truncateSync(join(store, file), KEPT_BYTES);
    return file?.split('~')[0];
  } catch {
    // Control has just replaced it.
    return undefined;
  }
}
