// What a person can do about an Issue now, through the API.
import { FEATURES } from '../features.ts';
import type { Status } from '../messages.ts';
import type { Need } from '../needs.ts';
import type { Settings } from '../settings.ts';
import type { Action } from './action.ts';
import { clears } from './blockers.ts';
import { waitingPush } from './publishing.ts';
import { approvalOf, type IssueRecord, isActive } from './record.ts';
import { canResume } from './run.ts';
import { budgetBlocker } from './spend.ts';

/** Of the needs that no blocker holds. A retry would come straight back to the others. */
const FOR_RETRY: Need[] = ['ci', 'unverified', 'node', 'outcome-plan', 'withdrawn', 'overdue', 'fault'];
const FOR_HEAD_APPROVAL: Need[] = ['approval', 'weakened', 'findings'];

interface Standing extends Status {
  /** On GitHub, in a repository that Control serves. */
  isOpen: boolean;
}

export function takesCommands({ run }: IssueRecord): boolean {
  return canResume(run) && run.cause !== 'unlabelled';
}

export function actionsFor(record: IssueRecord, standing: Standing, settings: Settings): Action[] {
  const ofFeatures = FEATURES.flatMap((feature) => feature.actions?.(record, standing) ?? []);
  if (record.run.cause === 'merged')
    return standing.phase === 'needs-you' && standing.need !== 'fault' ? [...ofFeatures, { name: 'dismiss' }] : [];
  if (!standing.isOpen) return [];
  if (!takesCommands(record)) return approvalOf(record)?.isOnRefusedPull ? [] : [{ name: 'run' }];
  const { blocker } = record.work;
  const maySpend = !budgetBlocker(record, record.work.session?.number ?? record.lastSession + 1, settings);
  const isStuck = blocker?.kind === 'budget' && !maySpend;
  if (standing.phase === 'stopped' || !isActive(record))
    return [{ name: 'tell' }, ...(isStuck ? [] : [{ name: 'retry' } as const])];

  const offered: (Action | false)[] = [
    ...approvals(record, standing),
    // Until then, every approval is taken for that of the push.
    ...ofFeatures.filter(({ name }) => name !== 'approve' || !waitingPush(record.work)),
    (!blocker || clears('tell', blocker)) && { name: 'tell', isAnswer: blocker?.kind === 'question' },
    !isStuck && helpsToRetry(record, standing) && { name: 'retry' },
    { name: 'stop' },
  ];
  return offered.filter((action) => action !== false);
}

function helpsToRetry(
  { adopted, work: { blocker, delivery } }: IssueRecord,
  { phase, need = 'fault' }: Status,
): boolean {
  if (phase !== 'needs-you' || (adopted && need === 'withdrawn')) return false;
  if (blocker) return blocker.kind !== 'outsider';
  return FOR_RETRY.includes(need) || delivery.leftForPerson !== undefined;
}

function approvals({ work }: IssueRecord, { need }: Status): Action[] {
  const { blocker, delivery } = work;
  if (blocker?.kind === 'protected')
    return blocker.paths?.length
      ? blocker.paths.map((path) => ({ name: 'allow', path: asPattern(path) }))
      : [{ name: 'allow' }];
  const push = blocker?.kind === 'outsider' ? waitingPush(work) : undefined;
  if (push) return [{ name: 'approve', what: 'push', subject: push }];
  const head = need && FOR_HEAD_APPROVAL.includes(need) ? delivery.head?.sha : undefined;
  return head ? [{ name: 'approve', what: 'head', subject: head }] : [];
}

/** The agent chooses the names of files, and one called `**` must not allow all the others. */
function asPattern(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|^$"]/g, '\\$&').replace(/[\n\r\u2028\u2029]/g, ' ');
}
