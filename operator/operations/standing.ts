// Where one Issue stands. The API, the command line and the dashboard all show this, and the commands go by it.

import { readJournal } from '../../adapters/store/journals.ts';
import type { Action } from '../../core/issue/action.ts';
import { actionsFor } from '../../core/issue/actions.ts';
import { pendingApiApproval } from '../../core/issue/approve.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import type { Journal } from '../../core/journal.ts';
import type { Context } from './operation.ts';
import { type IssueView, viewOf } from './status.ts';

export interface Standing {
  view: IssueView;
  journal: Journal;
  actions: Action[];
}

export async function standingOf(context: Context, record: IssueRecord): Promise<Standing> {
  const [view, journal] = await Promise.all([viewOf(context, record), readJournal(context.store, record)]);
  const { onGitHub } = journal.decision ?? {};
  // The journals of release 0.1.0 do not say.
  const isOpen = onGitHub ? onGitHub === 'open' : !['closed', 'gone', 'merged'].includes(record.run.cause ?? '');
  const isStarting = pendingApiApproval(record, Date.now()) !== undefined;
  return { view, journal, actions: isStarting ? [] : actionsFor(record, { ...view, isOpen }, context.config) };
}
