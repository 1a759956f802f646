import type { Work } from '../issue/record.ts';
import type { Withdrawn } from '../issue/state.ts';
import { short } from '../names.ts';
import { codeSpan } from './markdown.ts';
import { REPLACED_MARKER, WITHDRAWN_MARKER } from './markers.ts';

export function withdrawnReason({ delivery: { pull }, branch }: Work, { commit, base }: Withdrawn): string {
  const subject = pull ? `Pull request ${pull.number}` : `The branch ${branch}`;
  return `${subject} must not be merged: it has ${short(commit)}, which was force-pushed off ${base}, and a merge would bring that back.`;
}

export function withdrawnComment({ commit, base }: Withdrawn, isOwn: boolean): string {
  const why = `It was force-pushed off ${codeSpan(base)}, and a merge would bring it back.`;
  const next = !isOwn
    ? 'Rebase the branch without it.'
    : 'Comment `/control retry` to continue with only the change, in a new pull request.';
  return `${WITHDRAWN_MARKER}\n**Do not merge this while it has ${commit}.** ${why} ${next}`;
}

export function replacedComment(branch: string): string {
  const left = 'The branch of this one still has the withdrawn commits: delete it once nobody needs it.';
  return `${REPLACED_MARKER}\nThe change continues on ${codeSpan(branch)}, in a new pull request. ${left}`;
}

export function replacementBody(replaced: number, body: string): string {
  return `Replaces #${replaced}, which has commits that were force-pushed off its base.\n\n${body}`;
}
