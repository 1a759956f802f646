import { dueReplay } from '../issue/withdrawal.ts';
import { short } from '../names.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { withdrawnReason } from '../wording/withdrawal.ts';

/** Before anything else, so that an Issue never has two open pull requests. */
export function closeReplacedPull({ record: { work } }: Facts): Decision | undefined {
  if (!work.replaces || work.replaces.closed) return undefined;
  const reason = `Closing pull request ${work.replaces.number}, as the change continues on ${work.branch}.`;
  return { step: { name: 'sync', sha: work.startingCommit?.base ?? '', aim: 'close' }, phase: 'verifying', reason };
}

/** GitHub still offers its merge button, to people who may never look at the Issue. */
export function warnOnPull({ record: { work } }: Facts): Decision | undefined {
  const { withdrawn, pull, head } = work.delivery;
  if (!withdrawn || withdrawn.told || !pull || !head || (work.session && !work.blocker)) return undefined;
  const reason = withdrawnReason(work, withdrawn);
  return { step: { name: 'sync', sha: head.sha, aim: 'warn' }, phase: 'verifying', reason };
}

export function replayOnBase({ record: { work } }: Facts): Decision | undefined {
  const sha = dueReplay(work);
  if (!sha) return undefined;
  const reason = `Replaying ${short(sha)} on the base branch as it is now.`;
  return { step: { name: 'sync', sha, aim: 'replay' }, phase: 'verifying', reason };
}

/** Even with no blocker, nothing is added to such a branch, and it is not merged. */
export function keepWithdrawnOut({ record: { work } }: Facts): Decision | undefined {
  const { withdrawn } = work.delivery;
  return withdrawn && needsYou(withdrawnReason(work, withdrawn));
}
