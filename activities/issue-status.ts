import { evidenceOf } from '../core/evidence/rules.ts';
import { keptMessagesOf } from '../core/issue/participants.ts';
import { approvalOf, type IssueRecord } from '../core/issue/record.ts';
import { costOf, tokensSpent } from '../core/issue/spend.ts';
import type { IssueStatus, Status } from '../core/messages.ts';
import { issueId, issueName } from '../core/names.ts';
import { receiptOf } from '../core/pull/after-merge.ts';
import { featureStatus } from './features.ts';
import type { Ports } from './ports.ts';

export function issueStatus(
  { redactor }: Ports<'redactor'>,
  record: IssueRecord,
  { title, url }: Pick<IssueStatus, 'title' | 'url'>,
  decided: Status,
): IssueStatus {
  const { verdict } = record.work.delivery;
  return {
    issue: issueName(record),
    title: redactor.line(title, 256),
    url,
    phase: decided.phase,
    reason: redactor.line(decided.reason, 1000),
    need: decided.need,
    workflowId: issueId(record),
    agent: record.run.agent ?? null,
    pullRequest: record.work.delivery.pull?.url ?? null,
    headSha: record.work.delivery.head?.sha ?? null,
    tokens: tokensSpent(record),
    sessions: record.spend.length,
    cost: costOf(record),
    approvedAt: approvalOf(record)?.at ?? null,
    profile: record.run.profile,
    ...featureStatus(record),
    evidence: verdict && evidenceOf(record, verdict),
    receipt: receiptOf(record),
    keptMessages: keptMessagesOf(record).length || undefined,
    note: record.work.note,
  };
}
