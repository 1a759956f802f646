import type { IntakeEvent } from './events.ts';
import { always, type Handlers, on } from './handler.ts';
import { ISSUE_CLOSED, observe } from './observe.ts';
import { type IssueRecord, isActive } from './record.ts';
import { expire } from './retention.ts';
import { stopRun } from './run.ts';

export const intakeHandlers: Handlers<IntakeEvent> = {
  observed: on(
    // A newer reading or approval may have come between.
    (record, { basis }) => basisOf(record) === basis,
    (_, reading, context) => observe(context, reading),
  ),
  'approved-by-api': on(always, (record, { approval }) => (record.apiApproval = approval)),
  'issue-closed': on(isActive, (_, __, { record }) => stopRun(record, 'closed', ISSUE_CLOSED)),
  'status-shown': on(always, (record, { shown }) => Object.assign(record.shown, shown)),
  'files-expired': on(
    (record) => !isActive(record) && record,
    (record) => expire(record),
  ),
};

/** The approvals that a reading of GitHub starts from. */
export function basisOf({ run, apiApproval }: IssueRecord): string {
  return `${run.approval} ${apiApproval?.id}`;
}
