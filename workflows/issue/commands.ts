import { CancellationScope, patched, uuid4 } from '@temporalio/workflow';
import { type Command, MAX_PATH_LENGTH, MAX_TELL_LENGTH, type SentCommand } from '../../core/messages.ts';
import { stopsIssue } from './inbox.ts';
import type { IssueState } from './state.ts';

/** So many of the longest texts still fit in one payload. */
const MAX_WAITING = 25;
const MAX_NAME_LENGTH = 200;

/** A command as it was sent. */
export type Unchecked = Pick<Command, 'name' | 'by'> &
  Partial<Record<Exclude<keyof SentCommand, 'name' | 'by'>, unknown>>;

export function isName(value: unknown): value is string {
  return typeof value === 'string' && value.length > 0 && value.length <= MAX_NAME_LENGTH;
}

/** Returns the command, or why it is refused. */
export function checkCommand({ inbox }: IssueState, sent: Unchecked): SentCommand | string {
  const { name, by, node, text, subject, at, version, key } = sent;
  const isText = typeof text === 'string' && text.trim() !== '' && text.length <= MAX_TELL_LENGTH;
  if (node !== undefined && !isName(node)) return 'its "node" must be the id of a node.';
  if (name === 'tell' && !isText) return `its input must be a JSON string of 1 to ${MAX_TELL_LENGTH} characters.`;
  const hasSubject = name === 'approve' || name === 'allow' || name === 'dismiss';
  const isSubject = typeof subject === 'string' && subject !== '' && subject.length <= MAX_PATH_LENGTH;
  if (hasSubject && !isSubject) return 'it names nothing.';
  if (inbox.commands.length >= MAX_WAITING && (name === 'tell' || hasSubject || node))
    return `${MAX_WAITING} signals are already waiting for GitHub to answer.`;
  if (hasSubject && isSubject)
    return { name, by, subject, at: isName(at) ? at : new Date().toISOString(), version: Number(version) || undefined };
  const isKey = isName(key) && /^\w+$/.test(key);
  return { name, by, node, ...(name === 'tell' && isText && { text }), ...(isKey && { key }) };
}

/** Why the command would do nothing, going by the last assessment. Only an Update is refused for this. */
export function whyNoEffect({ assessment }: IssueState, { node }: Omit<Command, 'id'>): string | undefined {
  if (CancellationScope.current().consideredCancelled) return 'the workflow is being cancelled.';
  if (!assessment) return undefined;
  const { phase, reason, nodes } = assessment.status;
  if (phase === 'done') return `the Issue is done. ${reason}`;
  if (assessment.step.name === 'end') return `the Issue has no run. ${reason}`;
  if (node === undefined || nodes?.some(({ id }) => id === node)) return undefined;
  const known = nodes ? `The nodes are: ${nodes.map(({ id }) => id).join(', ')}.` : 'No work graph is running.';
  return `there is no node "${node}". ${known}`;
}

export function acceptCommand(
  { inbox, steps, status }: IssueState,
  { key, ...unnamed }: SentCommand,
  cause: string,
): void {
  const last = inbox.commands.at(-1);
  // A full inbox still takes a stop or a retry, but not twice in a row.
  if (inbox.commands.length >= MAX_WAITING && last?.name === unnamed.name && !last.node) return;
  const command = { id: `signal-${key ?? uuid4()}`, ...unnamed };
  if (inbox.commands.some(({ id }) => id === command.id)) return;
  inbox.add(command, cause);
  status.forgetNote();
  // An assessment that is under way may hang for as long as GitHub does.
  if (stopsIssue(command) && steps.running && patched('stop-without-github')) steps.cancel();
}
