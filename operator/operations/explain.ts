import { z } from 'zod';
import { timelineEntry } from '../../adapters/store/journal-schema.ts';
import { readJournal } from '../../adapters/store/journals.ts';
import { readAgentWords } from '../../adapters/store/results.ts';
import { isActive } from '../../core/issue/record.ts';
import { describeCost } from '../../core/issue/spend.ts';
import { withProfile } from '../../core/profile.ts';
import { whatUnblocks } from '../../core/wording/next-steps.ts';
import { formatCount, oneLine } from '../../core/wording/text.ts';
import { issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { operation } from './operation.ts';
import { issueView, viewOf } from './status.ts';

export const explain = operation({
  name: 'explain',
  summary: "give Control's current decision on an Issue, the facts behind it, and what would unblock it",
  scope: 'read',
  input: z.strictObject({ issue: issueField }),
  output: issueView.pick({ issue: true, title: true, phase: true, reason: true }).extend({
    step: z.string().nullable().describe('the step that was decided on'),
    facts: z.array(z.object({ name: z.string(), value: z.string() })),
    unblock: z.string(),
    providerCalls: z.array(z.looseObject({})).describe('the receipts of the latest calls to providers'),
    timeline: z
      .array(timelineEntry.omit({ id: true }))
      .describe('the latest changes of status, approvals and commands, oldest first'),
  }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, input) {
    const record = await findRecord(context, input.issue);
    const [view, { decision, timeline }] = await Promise.all([
      viewOf(context, record),
      readJournal(context.store, record),
    ]);
    const { issue, title, phase, reason, place, tokens, sessions } = view;
    const { budget } = withProfile(context.config, record.run);
    const spent = `${formatCount(tokens)} of ${formatCount(budget.tokens_per_issue)} tokens`;
    const result = isActive(record) ? record.work.blocker?.result : undefined;
    const words = result !== undefined && (await readAgentWords(context, record, result));
    const facts = [
      ...(words ? [{ name: 'The agent says', value: oneLine(words, 2000) }] : []),
      ...(decision?.facts ?? []),
      ...(place ? [{ name: 'Queue', value: `place ${place}` }] : []),
      { name: 'Budget', value: `${spent}, ${sessions} of ${budget.sessions_per_issue} sessions` },
      { name: 'Cost', value: describeCost(record, budget) },
    ];
    const providerCalls = record.providerCalls.map((receipt) => ({ ...receipt }));
    const unblock = whatUnblocks(record, phase);
    return { issue, title, phase, reason, step: decision?.step ?? null, facts, unblock, timeline, providerCalls };
  },
});
