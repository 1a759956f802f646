// Every document in the store but the record: its key, its schema, and what is done when it is damaged.

import { identity } from 'es-toolkit';
import { z } from 'zod';
import { PHASES } from '../../core/messages.ts';
import type { IssueKey } from '../../core/names.ts';
import { EVENT_TYPES, type Notice } from '../../core/notify/events.ts';
import type { IssueProgress } from '../../core/notify/issue-events.ts';
import type { PauseProgress } from '../../core/notify/pause-events.ts';
import type { OperatorPauses } from '../../core/queue/state.ts';
import type { RepoOutage } from '../../core/repo-outage.ts';
import { newThread, type SourceThread } from '../../core/source-thread.ts';
import { keys } from '../../core/store-keys.ts';
import type { Document } from './documents.ts';
import { number, text } from './fields.ts';
import { journalSchema } from './journal-schema.ts';

const MERGE_PAUSE_MS = 60_000;

/** What all Issues spent on one day in UTC. The cost is that of the models which had a price then. */
const day = z.object({ tokens: number, cost: number });
export type Day = z.output<typeof day>;

/** What an Issue waits to hear of, as events about checks and pushes name no Issue. Once merged, it has no `pull`. */
const watch = z.object({ pull: number.optional(), base: text.optional(), commits: z.array(text) });
export type Watch = z.output<typeof watch>;

/** By whose quota it is: `token`, or an installation of the App. */
const quotaLevels = z.record(text, z.object({ limit: number, remaining: number }));
export type QuotaLevels = z.output<typeof quotaLevels>;

const opened = z.object({ number, url: text });
const submission = z.object({ digest: text, firstAt: number, tries: number, opened: opened.optional() });
export type Submission = z.output<typeof submission>;

const sourceThread = z.toZod<SourceThread>()(
  z.object({
    count: number,
    latest: z
      .object({ title: text, body: text })
      .and(z.object({ at: number }))
      .optional(),
    events: z.array(z.tuple([text, z.boolean()])),
    lost: number,
    openings: number,
    settled: number,
    commentId: number.optional(),
  }),
);

const pauseData = z.object({ scope: text, repo: text.nullable(), reason: text });
const issueData = z.object({
  repo: text,
  issue: text,
  title: text,
  url: text,
  agent: text,
  pullRequest: text.nullable(),
  reason: text,
});
const event = z.object({ id: text, type: z.enum(EVENT_TYPES), timestamp: text, data: issueData.or(pauseData) });
const outbox = z.toZod<Notice[]>()(z.array(z.object({ receiver: text, event })));
const halt = z.object({ type: z.enum(['needs-you', 'stopped']), cause: text.optional() });
const issueProgress = z.toZod<IssueProgress>()(
  z.object({ approval: number, opened: number, merged: number, halts: number, halt: halt.optional() }),
);
const pauseProgress = z.toZod<PauseProgress>()(z.object({ scopes: z.array(text), count: number }));

const pauses = z.toZod<OperatorPauses>()(z.object({ paused: z.boolean(), pausedRepos: z.array(text) }));
const outage = z.toZod<RepoOutage>()(z.object({ repo: text, reason: text, nextTryAt: number }));
const lease = z.object({ holder: text, until: number });
const watches = z.record(text, watch);

export interface Announced<Progress> {
  progress?: Progress;
  /** Events that have their ids, and may have no workflow yet. */
  outbox: Notice[];
}

export interface Leased<Value> {
  value: Value;
  lease?: z.output<typeof lease>;
}

type Schema<Value> = Document<Value>['schema'];
type Replacement<Value> = Document<NoInfer<Value>>['replacement'];

function replaced<Value>(key: string, schema: Schema<Value>, replacement: Replacement<Value>): Document<Value> {
  return { key, schema, replacement };
}

function copied<Value>(key: string, schema: Schema<Value>, replacement: Replacement<Value>): Document<Value> {
  return { key, schema, replacement, fromCopy: identity };
}

const empty = (): Record<string, never> => ({});
const noEvents = (): Announced<never> => ({ outbox: [] });
const issueEvents = z.object({ progress: issueProgress.optional(), outbox });
const pauseEvents = z.object({ progress: pauseProgress.optional(), outbox });
const leasedSubmission = z.object({ value: submission, lease: lease.optional() });
const leasedThread = z.object({ value: sourceThread, lease: lease.optional() });

export const documents = {
  journal: (issue: IssueKey) => replaced(keys.journal(issue), journalSchema, () => ({ timeline: [] })),
  announced: (issue: IssueKey) => copied(keys.announced(issue), issueEvents, noEvents),
  announcedPauses: copied(keys.announcedPauses, pauseEvents, noEvents),
  day: (at: number) =>
    copied(keys.day(at), day, (_, { budget }) => ({ tokens: budget.tokens_per_day ?? 0, cost: budget.usd_per_day })),
  pauses: copied(keys.pauses, pauses, () => ({ paused: true, pausedRepos: [] })),
  /** Replaced as if it had been tried, so that the Issue is looked for before one is opened. */
  submission: (id: string) =>
    copied(keys.submission(id), leasedSubmission, () => ({ value: { digest: '', firstAt: 0, tries: 1 } })),
  sourceThread: (id: string) => copied(keys.sourceThread(id), leasedThread, () => ({ value: newThread() })),
  /** By Issue number. After a loss the next poll wakes every Issue, and each says again what it waits on. */
  watched: (repoId: number) =>
    replaced(keys.watched(repoId), watches, (store) => store.remove(keys.lastPoll(repoId)).then(empty)),
  mergeLock: (repoId: number, branchDigest: string) =>
    replaced(keys.mergeLock(repoId, branchDigest), lease, () => ({ holder: '', until: Date.now() + MERGE_PAUSE_MS })),
  /** By name: each worker's lease. */
  hosts: replaced(keys.hosts, z.record(text, z.object({ capacity: number, seenAt: number })), empty),
  /** By host. A report expires, as its worker may have died. */
  repoOutages: replaced(
    keys.repoOutages,
    z.record(text, z.object({ expiresAt: number, outages: z.array(outage) })),
    empty,
  ),
  /** By the name in control.yaml: the repositories that refused their last poll. */
  repoRefusals: replaced(keys.repoRefusals, z.record(text, outage), empty),
  /** How often an Issue has entered each phase that does not pass by itself. */
  outcomes: replaced(keys.outcomes, z.partialRecord(z.enum(PHASES), number), empty),
  /** When each quota's limit ends. */
  githubLimit: replaced(keys.githubLimit, z.record(text, number), empty),
  githubQuota: replaced(keys.githubQuota, quotaLevels, empty),
};
