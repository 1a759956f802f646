import { parseCommand } from '../commands.ts';
import type { Command } from '../messages.ts';
import type { Settings } from '../settings.ts';
import type { Comment, Snapshot } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { acknowledgeCommand, commentId, REMEMBERED } from './acknowledgements.ts';
import { newApproval } from './approve.ts';
import { hasWork, type IssueRecord } from './record.ts';
import { canResume } from './run.ts';

/** Fewer than are remembered, as these are read again until a run starts. */
const MOST_COMMANDS = 50;

/** For an Issue that has no run to command. */
export function refuseCommands(record: IssueRecord, snapshot: Snapshot, settings: Settings): void {
  // A run is about to start.
  if (snapshot.open && (snapshot.labelUnexplained || newApproval(record, snapshot.labelings))) return;
  for (const comment of snapshot.comments.slice(-MOST_COMMANDS)) {
    const name = comment.trusted ? parseCommand(comment.body)?.name : undefined;
    const counts =
      name === 'outcome'
        ? hasWork(record)
        : (name === 'allow' || name === 'tell') && snapshot.open && !snapshot.subject?.refused;
    if (!name || record.acknowledged?.includes(commentId(comment))) continue;
    acknowledgeCommand(record, comment, counts ? undefined : whyNoRun(snapshot, settings));
    if (!counts) record.refusedCommands = [...(record.refusedCommands ?? []), commentId(comment)].slice(-REMEMBERED);
  }
}

function whyNoRun({ open, labelings, subject }: Snapshot, { labels }: Settings): string {
  const what = subject ? 'pull request' : 'Issue';
  if (subject?.refused) return subject.refused;
  if (!open) return `This ${what} is closed, so Control does no work on it.`;
  const how =
    labelings.length > 0 ? `remove the label ${labels.trigger} and add it again` : `add the label ${labels.trigger}`;
  return `Control is not working on this ${what}. To start it, ${how}.`;
}

/** Of the comments on one of Control's own pull requests, those that its Issue has not read and will not. */
export function unreadBy({ run, work, acknowledged = [] }: IssueRecord, pull: number, comments: Comment[]): Comment[] {
  const isCurrent = work.delivery.pull?.number === pull;
  const isListening = canResume(run) && run.cause !== 'unlabelled' && run.cause !== 'closed';
  if (isCurrent && isListening) return [];
  return comments.filter(
    (comment) => !acknowledged.includes(commentId(comment)) && !(isCurrent && comment.id <= work.lastPullComment),
  );
}

export function noteDismissals({ run, work }: IssueRecord, commands: Command[]): void {
  for (const { name, subject } of run.cause === 'merged' ? commands : [])
    if (name === 'dismiss' && subject) work.dismissed = [...new Set([...(work.dismissed ?? []), subject])];
}

/** After the merge Control no longer looks whether a cause has gone, so a person says so. */
export function unlessDismissed(decision: Decision, { work }: IssueRecord): Decision {
  const { step, need, reason } = decision;
  return need && work.dismissed?.includes(need)
    ? { step, phase: 'done', reason: `${reason} A person has dismissed this.` }
    : decision;
}
