import { z } from 'zod';
import { readIssue } from '../../adapters/github/issues.ts';
import { signalIssue } from '../../adapters/temporal/signals.ts';
import { addressedNode } from '../../core/graph/commands.ts';
import { pendingApiApproval } from '../../core/issue/approve.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { canResume } from '../../core/issue/run.ts';
import { type Command, MAX_TELL_LENGTH } from '../../core/messages.ts';
import { issueName } from '../../core/names.ts';
import { timingOf } from '../../core/step.ts';
import { commandSignal } from '../../workflows/messages.ts';
import { acknowledgement, issueField, nodeField, textField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { type Context, OperationError, operation } from './operation.ts';

const common = { scope: 'write', output: acknowledgement.extend({ issue: z.string() }) } as const;

/** Returns the Issue's record once Temporal has stored the order. */
async function send(context: Context, issue: string, order: Omit<Command, 'id'>): Promise<IssueRecord> {
  const record = await findRecord(context, issue);
  const { repoId, repo, number, run } = record;
  if (!pendingApiApproval(record, Date.now()) && (!canResume(run) || run.cause === 'unlabelled')) {
    const why = run.reason ?? 'Nobody with write access has labelled it.';
    throw new OperationError(409, `${issueName(record)} has no run to ${order.name}. ${why} Start one with "run".`);
  }
  const node = order.node !== undefined && addressedNode(record.work, order.node);
  if (typeof node === 'string') throw new OperationError(404, node);
  // A closed Issue takes no order, and its record does not show that it was reopened.
  if (run.cause === 'closed' && (await readIssue(context.github(repo, {}), number)).state !== 'open')
    throw new OperationError(409, `${issueName(record)} is closed. Reopen it first.`);
  await signalIssue(context.temporal, { repoId, repo, number }, timingOf(context.config), commandSignal, order);
  return record;
}

function answer(record: IssueRecord, outcome: string): { issue: string; message: string } {
  return { issue: issueName(record), message: `${issueName(record)} ${outcome}` };
}

export const tell = operation({
  ...common,
  name: 'tell',
  summary: 'give the agent a message; it arrives mid-turn, or starts a session',
  input: z.strictObject({
    issue: issueField,
    text: textField(MAX_TELL_LENGTH).describe('the message'),
    node: nodeField,
  }),
  positional: ['issue', 'text'],
  example: "'acme/shop#12' 'Round half up, not to even'",
  tool: {},
  async handle(context, { issue, text, node }, by) {
    const record = await send(context, issue, { name: 'tell', by, node, text: context.redactor.scrub(text) });
    return answer(record, record.run.cause ? 'is stopped: the message is kept for a retry.' : 'has the message.');
  },
});

export const stop = operation({
  ...common,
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
  ...common,
  name: 'retry',
  summary: 'continue a run that is stopped or needs a person',
  input: z.strictObject({ issue: issueField }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  handle: async (context, { issue }, by) =>
    answer(await send(context, issue, { name: 'retry', by }), 'is told to continue.'),
});
