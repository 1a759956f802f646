import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { omit, uniqBy } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { FolderIndex } from '../../adapters/store/folder-index.ts';
import { readJournal } from '../../adapters/store/journals.ts';
import type { Store } from '../../adapters/store/store.ts';
import { withDeadline } from '../../adapters/temporal/signals.ts';
import { type Entry, recordedStatus, TERMINATED } from '../../core/journal.ts';
import { firstStatus, type IssueStatus, type Phase, WAITING_FOR_SLOT, waitsForPerson } from '../../core/messages.ts';
import { parseIssueId } from '../../core/names.ts';
import type { Need } from '../../core/needs.ts';
import { keys } from '../../core/store-keys.ts';

/** Of the running workflows, and of those that have ended. The journals have the rest. */
const MEMOS_READ = 500;
/** A dashboard and a scrape that come together share one listing. */
const FRESH_FOR_MS = 500;
const RUNNING = "ExecutionStatus = 'Running'";
const ENDED = "ExecutionStatus NOT IN ('Running', 'ContinuedAsNew') AND Agent IS NOT NULL";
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

export type Listed = IssueStatus & { past?: { needs: Need[]; isClosed: boolean } | undefined };

type Execution = Pick<WorkflowExecutionInfo, 'workflowId' | 'memo' | 'status' | 'searchAttributes' | 'closeTime'>;

/** Each Issue's status as its journal has it, with since when its newest workflow has run. */
export function indexJournals(store: Store): FolderIndex<{ status: Listed; workflowSince: number }> {
  return new FolderIndex(store, keys.journals, async (issue) => {
    const journal = await readJournal(store, issue);
    const status = recordedStatus(journal);
    if (!status?.agent) return undefined;
    return {
      status: {
        ...brief(status),
        past: { needs: journal.needs ?? [], isClosed: journal.decision?.onGitHub === 'closed' },
      },
      workflowSince: Date.parse(journal.workflow?.since ?? ''),
    };
  });
}

/** The status of each Issue. A workflow's memo is the newest, and Temporal gives that out with no worker running. */
export class IssueStatuses {
  readonly #temporal: Client;
  readonly #store: Store;
  readonly #journals: ReturnType<typeof indexJournals>;
  readonly #listing = new LRUCache<string, Listed[]>({ max: 1, ttl: FRESH_FOR_MS, fetchMethod: () => this.#list() });

  constructor(temporal: Client, store: Store) {
    this.#temporal = temporal;
    this.#store = store;
    this.#journals = indexJournals(store);
  }

  /** Every Issue, the most urgent first. */
  all(): Promise<Listed[]> {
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

  /** The terminates of an Issue's sessions and graph, which nothing but Temporal records. */
  async terminatedChildren(workflowId: string): Promise<Entry[]> {
    const found = await this.#search(`WorkflowId STARTS_WITH '${workflowId}-' AND ExecutionStatus = 'Terminated'`);
    return found.map(({ workflowId: id, closeTime = new Date() }) => ({
      at: closeTime.toISOString(),
      isFailure: true,
      text: `The workflow of its ${id.slice(workflowId.length + 1).replace('-', ' ')} was terminated in Temporal.`,
    }));
  }

  async #list(): Promise<Listed[]> {
    const search = (condition: string): Promise<Execution[]> => this.#search(`WorkflowType = 'issue' AND ${condition}`);
    const [journals, ended, newest] = await Promise.all([this.#journals.read(), search(ENDED), search(RUNNING)]);
    // Behind a long queue, these change too often for the journals' index.
    const busy =
      newest.length < MEMOS_READ ? [] : await search(`${RUNNING} AND Phase NOT IN ('queued', 'blocked', 'stopped')`);
    const isReplaced = ({ workflowId, closeTime }: Execution): boolean =>
      Number(closeTime) < (journals.get(workflowId)?.workflowSince ?? 0);
    // The newest run of each workflow comes first, and is the one that counts.
    const executions = uniqBy(
      [...busy, ...newest, ...ended.filter((each) => !isReplaced(each))],
      (each) => each.workflowId,
    );

    const all = new Map<string, Listed>();
    for (const [id, { status }] of journals) all.set(id, busy.length < MEMOS_READ ? withoutSlot(status) : status);
    for (const execution of executions) {
      const { workflowId: id } = execution;
      all.set(id, { ...brief(await this.#statusOf(execution)), past: all.get(id)?.past });
    }
    return [...all.values()].sort(byUrgency);
  }

  async #search(query: string): Promise<Execution[]> {
    const found: Execution[] = [];
    const workflows = this.#temporal.workflow.list({ query, pageSize: MEMOS_READ })[Symbol.asyncIterator]();
    while (found.length < MEMOS_READ) {
      const { done, value } = await withDeadline(this.#temporal, () => workflows.next());
      if (done) break;
      found.push(value);
    }
    return found;
  }

  async #statusOf({ workflowId, memo, status, searchAttributes, closeTime }: Execution): Promise<IssueStatus> {
    const issue = parseIssueId(workflowId);
    const recorded = async (): Promise<IssueStatus | undefined> => {
      const known = issue && recordedStatus(await readJournal(this.#store, issue));
      return known && withoutSlot(known);
    };
    // A workflow that a late event has started has no memo until a worker has run it.
    const known =
      (memo?.status as IssueStatus | undefined) ??
      (await recorded()) ??
      firstStatus(String(searchAttributes.Issue), workflowId);
    if (status.name !== 'TERMINATED' || known.phase === 'done') return known;
    return { ...known, phase: 'stopped', reason: TERMINATED, need: undefined, since: closeTime?.toISOString() };
  }
}

function brief(status: IssueStatus): IssueStatus {
  return omit(status, ['receipt', 'evidence', 'nodes']);
}

/** Only a workflow that says so holds a slot. */
function withoutSlot<Known extends IssueStatus>(status: Known): Known {
  return status.phase === 'working' ? { ...status, phase: 'queued', reason: WAITING_FOR_SLOT } : status;
}

/** What waits for a person comes first. What waits is oldest first, and what has ended newest first. */
export function byUrgency(a: IssueStatus, b: IssueStatus): number {
  const byPhase =
    Number(waitsForPerson(b)) - Number(waitsForPerson(a)) || BY_URGENCY.indexOf(a.phase) - BY_URGENCY.indexOf(b.phase);
  if (byPhase) return byPhase;
  const hasEnded = a.phase === 'stopped' || a.phase === 'done';
  const byAge = hasEnded ? compare(b.since, a.since) : compare(a.approvedAt, b.approvedAt);
  return byAge || a.workflowId.length - b.workflowId.length || compare(a.workflowId, b.workflowId);
}

/** `localeCompare` would take a second for 10,000 Issues. */
function compare(a: string | null | undefined, b: string | null | undefined): number {
  return Number((a ?? '') > (b ?? '')) - Number((a ?? '') < (b ?? ''));
}
