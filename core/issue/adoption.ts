// Someone else's pull request, which the trigger label puts Control to work on. It takes the place of the Issue.

import { issueOfBranch, PLAN_LABEL, sameName } from '../names.ts';
import type { Snapshot } from '../snapshot.ts';
import { moveHead } from './publishing.ts';
import type { IssueRecord } from './record.ts';

export function whyNotAdopted({
  branch,
  isFork,
  isProtected,
  labels,
}: {
  branch: string;
  isFork: boolean;
  isProtected: boolean;
  labels: string[];
}): string | undefined {
  const issue = issueOfBranch(branch);
  if (isFork)
    return 'This pull request comes from a fork. Control pushes only to branches of this repository, and runs no code that someone without write access can replace. To get its help, push the commits to a branch here and label a pull request from that.';
  if (issue !== undefined) return `This pull request is Control's own, for Issue ${issue}. Steer it from there.`;
  if (isProtected)
    return `Its branch, ${branch}, is the default branch or is protected, and Control does not push to such a branch.`;
  if (labels.some((label) => sameName(label, PLAN_LABEL)))
    return `The label ${PLAN_LABEL} is for Issues, and Control makes no plan for a pull request. Remove both labels, and add the one that starts Control again.`;
  return undefined;
}

/** Its head is verified like any commit that a person pushes. No session is due until something needs one. */
export function adopt(record: IssueRecord, { subject, pull }: Snapshot, now: number): void {
  if (!subject || !pull) return;
  const { work } = record;
  const { number, url, base, headSha } = pull;
  record.adopted = { author: subject.author };
  work.branch = subject.branch;
  work.delivery = { ...work.delivery, state: 'open', pull: { number, url, base } };
  if (work.change.candidate || work.edits.unpublished || work.session || work.delivery.verdict) return;
  moveHead(work, headSha, now);
  work.change = { state: 'verifying', candidate: { sha: headSha, parents: [] } };
}
