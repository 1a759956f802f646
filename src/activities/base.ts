import type { Mirror, Remote } from '../adapters/git/mirror.ts';
import type { Policy } from '../config/policy.ts';
import { baseOf } from '../core/record/branch.ts';
import type { IssueRecord } from '../core/record/record.ts';
import { type Hold, MAX_HOLD_OUTPUT } from '../core/record/work.ts';
import { clip } from '../core/wording/text.ts';
import type { Job } from './job.ts';
import { openOrigin } from './origin.ts';
import type { Services } from './services.ts';

export interface Base {
  remote: Remote;
  head: string;
  policy: Policy;
}

/** The newest commit of the base branch, and the policy in it. */
export async function fetchBase(
  services: Services,
  job: Job,
  record: IssueRecord,
  mirror: Mirror,
): Promise<Base | { hold: Hold }> {
  const { repo, remote } = await openOrigin(services, job, record);
  const branch = baseOf(record.work, repo.defaultBranch);
  const head = await mirror.fetchBranch(remote, branch);
  if (!head) return { hold: { kind: 'unsupported', reason: `The base branch, ${branch}, has no commit.` } };
  const policy = await mirror.readPolicy(head);
  if ('value' in policy) return { remote, head, policy: policy.value };
  const output = clip(services.redactor.scrub(policy.problems.join('\n')), MAX_HOLD_OUTPUT);
  return {
    hold: { kind: 'policy', reason: `The repository's policy on ${branch} has a mistake.`, output },
  };
}
