import { z } from 'zod';
import { checkRunSchema, readCheckRuns } from '../../adapters/store/check-runs.ts';
import { type CheckRun, describeFailure, titleOf } from '../../core/check-run.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { issueName } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { countField, issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { type Context, operation } from './operation.ts';

export const checks = operation({
  name: 'checks',
  summary: "show each run of an Issue's checks, the newest first, with every command's own output",
  scope: 'read',
  input: z.strictObject({ issue: issueField, limit: countField(200).default(10).describe('the most runs') }),
  output: z.object({
    issue: z.string(),
    runs: z.array(checkRunSchema.extend({ title: z.string(), passed: z.boolean() })),
    total: z.number(),
  }),
  positional: ['issue'],
  example: "'acme/shop#12' --limit 1",
  async handle(context, { issue, limit }) {
    const record = await findRecord(context, issue);
    const stored = await readCheckRuns(context.store, record);
    const runs = stored.length > 0 ? stored : await fromVerdict(context, record);
    return {
      issue: issueName(record),
      runs: runs.slice(0, limit).map((run) => ({ ...run, title: titleOf(run), passed: !describeFailure(run) })),
      total: runs.length,
    };
  },
});

/** All there is once the files have expired, and of what release 0.1.0 checked: the last command's output at most. */
async function fromVerdict({ store }: Context, record: IssueRecord): Promise<CheckRun[]> {
  const { sha, checks } = record.work.change.verdict ?? record.work.delivery.verdict ?? {};
  if (!sha || !checks?.length) return [];
  const log = (await store.read(keys.verifyLog(record, sha))) ?? '';
  const withOutput = checks.map((check) => ({ ...check, output: check === checks.at(-1) ? log : '' }));
  return [{ at: '', kind: 'verification', sha, checks: withOutput }];
}
