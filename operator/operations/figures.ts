import { readDay } from '../../adapters/store/days.ts';
import { type Day, documents, type QuotaLevels } from '../../adapters/store/document-kinds.ts';
import { readDocument } from '../../adapters/store/documents.ts';
import { readOutcomes } from '../../adapters/store/journals.ts';
import { readRepoOutages } from '../../adapters/store/repo-outages.ts';
import type { IssueStatus, Phase } from '../../core/messages.ts';
import { sameName } from '../../core/names.ts';
import type { QueueStatus } from '../../core/queue/view.ts';
import { queueStatusQuery } from '../../workflows/messages.ts';
import { askScheduler } from './ask-scheduler.ts';
import type { Context } from './operation.ts';

export interface Figures {
  issues: IssueStatus[];
  /** Undefined while no worker runs. */
  queue: QueueStatus | undefined;
  today: Day;
  outcomes: Partial<Record<Phase, number>>;
  quotas: QuotaLevels;
  /** Whether each repository is out of reach. */
  repoOutages: Record<string, boolean>;
}

/** From Temporal and the store, so that they cover every host whichever process is asked. */
export async function readFigures(context: Context): Promise<Figures> {
  const { statuses, store, config } = context;
  const [issues, queue, today, outcomes, quotas = {}, down] = await Promise.all([
    statuses.all(),
    askScheduler(context, queueStatusQuery),
    readDay(store, Date.now()),
    readOutcomes(store),
    readDocument(store, documents.githubQuota),
    readRepoOutages(store, config.repos),
  ]);
  const up = config.repos.filter((name) => !down.some(({ repo }) => sameName(repo, name)));
  const repoOutages = Object.fromEntries([...up.map((name) => [name, false]), ...down.map(({ repo }) => [repo, true])]);
  return { issues, queue, today, outcomes, quotas, repoOutages };
}
