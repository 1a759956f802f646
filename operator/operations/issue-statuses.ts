import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { readJournal } from '../../adapters/store/journals.ts';
import type { Store } from '../../adapters/store/store.ts';
import { withDeadline } from '../../adapters/temporal/signals.ts';
import { recordedStatus } from '../../core/journal.ts';
import { firstStatus, type IssueStatus, type Phase } from '../../core/messages.ts';
import { parseIssueId } from '../../core/names.ts';

/** Older ones can still be asked for by name. */
const ENDED_LISTED = 500;
/** A dashboard and a scrape that come together share one listing. */
const FRESH_FOR_MS = 500;

const BY_URGENCY: Phase[] = [
  'needs-you',
  'working',
  'verifying',
  'merging',
  'queued',
  'blocked',
  'in-review',
  'stopped',
  'done',
];

/** The status of each Issue, from its workflow's memo, which Temporal gives out with no worker running. */
export class IssueStatuses {
  readonly #temporal: Client;
  readonly #store: Store;
  readonly #listing = new LRUCache<string, IssueStatus[]>({
    max: 1,
    ttl: FRESH_FOR_MS,
    fetchMethod: () => this.#list(),
  });

  constructor(temporal: Client, store: Store) {
    this.#temporal = temporal;
    this.#store = store;
  }

  /** Every Issue that is under way, and those that ended last. */
  all(): Promise<IssueStatus[]> {
    return this.#listing.forceFetch('all');
  }

  /** Undefined once Temporal's retention has removed the workflow. */
  async find(workflowId: string): Promise<IssueStatus | undefined> {
    try {
      return await this.#statusOf(
        await withDeadline(this.#temporal, () => this.#temporal.workflow.getHandle(workflowId).describe()),
      );
    } catch (error) {
      // By name, as the class would make every short command load Temporal's client.
      if ((error as Error).name === 'WorkflowNotFoundError') return undefined;
      throw error;
    }
  }

  async #list(): Promise<IssueStatus[]> {
    const [running, ended] = await Promise.all([
      this.#search("ExecutionStatus = 'Running'", Number.POSITIVE_INFINITY),
      this.#search("ExecutionStatus NOT IN ('Running', 'ContinuedAsNew') AND Agent IS NOT NULL", ENDED_LISTED),
    ]);
    return [...new Map([...ended, ...running]).values()].sort(byUrgency);
  }

  /** The newest run of each workflow comes first, and is the one that counts. */
  async #search(condition: string, most: number): Promise<Map<string, IssueStatus>> {
    const found = new Map<string, IssueStatus>();
    const query = `WorkflowType = 'issue' AND ${condition}`;
    const workflows = this.#temporal.workflow.list({ query, pageSize: ENDED_LISTED })[Symbol.asyncIterator]();
    while (found.size < most) {
      const { done, value } = await withDeadline(this.#temporal, () => workflows.next());
      if (done) break;
      if (!found.has(value.workflowId)) found.set(value.workflowId, await this.#statusOf(value));
    }
    return found;
  }

  async #statusOf({ workflowId, memo, status, searchAttributes }: Execution): Promise<IssueStatus> {
    const issue = parseIssueId(workflowId);
    // A workflow that a late event has started has no memo until a worker has run it.
    const known =
      (memo?.status as IssueStatus | undefined) ??
      (issue && recordedStatus(await readJournal(this.#store, issue))) ??
      firstStatus(String(searchAttributes.Issue), workflowId);
    if (status.name !== 'TERMINATED' || known.phase === 'done') return known;
    return { ...known, phase: 'stopped', reason: 'Its workflow was terminated in Temporal.' };
  }
}

type Execution = Pick<WorkflowExecutionInfo, 'workflowId' | 'memo' | 'status' | 'searchAttributes'>;

/** What needs a person comes first. What waits is oldest first, and what has ended newest first. */
export function byUrgency(a: IssueStatus, b: IssueStatus): number {
  const hasEnded = a.phase === 'stopped' || a.phase === 'done';
  const byAge = hasEnded
    ? (b.since ?? '').localeCompare(a.since ?? '')
    : (a.approvedAt ?? '').localeCompare(b.approvedAt ?? '');
  const byName = a.workflowId.localeCompare(b.workflowId, 'en', { numeric: true });
  return BY_URGENCY.indexOf(a.phase) - BY_URGENCY.indexOf(b.phase) || byAge || byName;
}
