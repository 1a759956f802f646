import { z } from 'zod';
import { timelineEntry } from '../../adapters/store/journal-schema.ts';
import { messagesOf } from '../../core/issue/participants.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { describeCost } from '../../core/issue/spend.ts';
import { type Entry, TERMINATED } from '../../core/journal.ts';
import { issueId } from '../../core/names.ts';
import { withProfile } from '../../core/profile.ts';
import { whatUnblocks } from '../../core/wording/next-steps.ts';
import { formatCount, oneLine } from '../../core/wording/text.ts';
import { detailsOf, detailsSchema } from './details.ts';
import { diffRevision } from './diff.ts';
import { issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { operation } from './operation.ts';
import { type Standing, standingOf } from './standing.ts';
import { issueView } from './status.ts';

const action = z.object({
  name: z.enum(['tell', 'approve', 'allow', 'retry', 'run', 'stop', 'dismiss']).describe('the operation'),
  node: z.string().optional(),
  isAnswer: z.boolean().optional(),
  path: z.string().optional(),
  what: z.enum(['plan', 'push', 'head', 'effect']).optional(),
  subject: z.string().optional(),
  revision: z.number().optional(),
  objective: z.string().optional().describe('what the effect would do'),
});

const entry = timelineEntry.omit({ id: true }).extend({
  message: z.enum(['kept', 'delivered']).optional().describe('for a tell: whether the agent has had it'),
});

export const explain = operation({
  name: 'explain',
  summary: "give Control's current decision on an Issue, all that it rests on, and what you can do",
  scope: 'read',
  input: z.strictObject({ issue: issueField }),
  output: issueView.pick({ issue: true, title: true, phase: true, reason: true, need: true }).extend({
    step: z.string().nullable().describe('the step that was decided on'),
    facts: z.array(z.object({ name: z.string(), value: z.string() })),
    unblock: z.string(),
    actions: z.array(action).describe('the operations that apply now, with their input'),
    ...detailsSchema.shape,
    providerCalls: z.array(z.looseObject({})).describe('the receipts of the latest calls to providers'),
    timeline: z
      .array(entry)
      .describe('changes of status, approvals, commands, failed checks and terminates, oldest first'),
    revisions: z
      .object({ diff: z.string(), checks: z.string() })
      .describe('each changes when that operation has more to show'),
  }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, input) {
    const record = await findRecord(context, input.issue);
    const [standing, details, terminates, diff] = await Promise.all([
      standingOf(context, record),
      detailsOf(context, record),
      context.statuses.terminatedChildren(issueId(record)),
      diffRevision(context, record),
    ]);
    const {
      view,
      journal: { decision, checkedAt = '' },
      actions,
    } = standing;
    const { issue, title, phase, reason, need, place, tokens, sessions } = view;
    const { budget } = withProfile(context.config, record.run);
    const spent = `${formatCount(tokens)} of ${formatCount(budget.tokens_per_issue)} tokens`;
    const words = details.question ?? details.blocker?.agentSays;
    const facts = [
      ...(words ? [{ name: 'The agent says', value: oneLine(words, 2000) }] : []),
      ...(decision?.facts ?? []),
      ...(place ? [{ name: 'Queue', value: `place ${place}` }] : []),
      { name: 'Budget', value: `${spent}, ${sessions} of ${budget.sessions_per_issue} sessions` },
      { name: 'Cost', value: describeCost(record, budget) },
    ];
    return {
      ...{ issue, title, phase, reason, need, step: decision?.step ?? null, facts },
      ...{ unblock: whatUnblocks(record, view), actions, ...details },
      timeline: timelineOf(record, standing, terminates),
      providerCalls: record.providerCalls.map((receipt) => ({ ...receipt })),
      revisions: { diff, checks: checkedAt },
    };
  },
});

function timelineOf(record: IssueRecord, { view, journal }: Standing, terminates: Entry[]): z.output<typeof entry>[] {
  const messages = new Map(messagesOf(record).map((message) => [message.id, message]));
  const entries = journal.timeline.map((each): z.output<typeof entry> => {
    const message = messages.get(each.id ?? '');
    return message ? { ...each, message: message.seen || message.isDelivered ? 'delivered' : 'kept' } : each;
  });
  // The journal learns of it only from the next workflow.
  const latest =
    view.reason.startsWith(TERMINATED) && view.since ? [{ at: view.since, isFailure: true, text: TERMINATED }] : [];
  return [...terminates, ...latest].reduce(insertByTime, entries);
}

/** GitHub dates an approval, so the journal's own order is kept. */
function insertByTime<Each extends { at: string }>(entries: Each[], added: Each): Each[] {
  return entries.toSpliced(entries.findLastIndex(({ at }) => Date.parse(at) <= Date.parse(added.at)) + 1, 0, added);
}
