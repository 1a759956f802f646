import { hash } from 'node:crypto';
import { z } from 'zod';
import { readIssue } from '../../adapters/github/issues.ts';
import { signalIssue } from '../../adapters/temporal/signals.ts';
import { addressedNode } from '../../core/graph/commands.ts';
import { takesCommands } from '../../core/issue/actions.ts';
import { pendingApiApproval } from '../../core/issue/approve.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { MAX_TELL_LENGTH, type SentCommand } from '../../core/messages.ts';
import { issueName } from '../../core/names.ts';
import { timingOf } from '../../core/step.ts';
import { commandSignal } from '../../workflows/messages.ts';
import { acknowledgement, issueField, nodeField, textField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { type Context, OperationError, operation } from './operation.ts';

/** What each command for one Issue has. */
export const issueCommand = { scope: 'write', output: acknowledgement.extend({ issue: z.string() }) } as const;

/** Returns the Issue's record once Temporal has stored the order. */
export async function send(context: Context, issue: string, order: SentCommand): Promise<IssueRecord> {
  const record = await findRecord(context, issue);
  const { repo, number, run } = record;
  if (!pendingApiApproval(record, Date.now()) && !takesCommands(record)) {
    const why = run.reason ?? 'Nobody with write access has labelled it.';
    throw new OperationError(
      409,
      `${issueName(record)} has no run${order.subject ? '' : ` to ${order.name}`}. ${why} Start one with "run".`,
    );
  }
  const node = order.node !== undefined && addressedNode(record.work, order.node);
  if (typeof node === 'string') throw new OperationError(404, node);
  // A closed Issue takes no order, and its record does not show that it was reopened.
  if (run.cause === 'closed' && (await readIssue(context.github(repo, {}), number)).state !== 'open')
    throw new OperationError(409, `${issueName(record)} is closed. Reopen it first.`);
  await sendCommand(context, record, order);
  return record;
}

export function sendCommand(
  { temporal, config }: Context,
  { repoId, repo, number }: IssueRecord,
  order: SentCommand,
): Promise<void> {
  return signalIssue(temporal, { repoId, repo, number }, timingOf(config), commandSignal, order);
}

function answer(record: IssueRecord, outcome: string): { issue: string; message: string } {
  return { issue: issueName(record), message: `${issueName(record)} ${outcome}` };
}

export const tell = operation({
  ...issueCommand,
  name: 'tell',
  summary: 'give the agent a message; it arrives mid-turn, or starts a session',
  input: z.strictObject({
    issue: issueField,
    text: textField(MAX_TELL_LENGTH).describe('the message'),
    node: nodeField,
    key: z.string().min(1).max(200).optional().describe('the same message with the same key is stored once'),
  }),
  positional: ['issue', 'text'],
  example: "'acme/shop#12' 'Round half up, not to even'",
  tool: {},
  async handle(context, { issue, text, node, key: given }, by) {
    const key = given && hash('sha256', JSON.stringify([given, node, text])).slice(0, 32);
    const record = await send(context, issue, { name: 'tell', by, node, key, text: context.redactor.scrub(text) });
    if (record.run.cause) return answer(record, 'is stopped: the message is kept for a retry.');
    return {
      issue: issueName(record),
      message: `The message is kept until the agent of ${issueName(record)} takes it.`,
    };
  },
});

export const stop = operation({
  ...issueCommand,
  name: 'stop',
  summary: "stop an Issue's run and keep its work",
  input: z.strictObject({ issue: issueField, node: nodeField }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: { destructive: true, idempotent: true },
  async handle(context, { issue, node }, by) {
    const record = await send(context, issue, { name: 'stop', by, node });
    return answer(record, `is told to stop${node ? ` the node "${node}"` : ''}. Its work is kept for a retry.`);
  },
});

export const retry = operation({
  ...issueCommand,
  name: 'retry',
  summary: 'continue a run that is stopped or needs a person',
  input: z.strictObject({ issue: issueField }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  handle: async (context, { issue }, by) =>
    answer(await send(context, issue, { name: 'retry', by }), 'is told to continue.'),
});
