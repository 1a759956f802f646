import { hash } from 'node:crypto';
import { z } from 'zod';
import { ensureComment } from '../../adapters/github/comments.ts';
import { unlessStatus } from '../../adapters/github/errors.ts';
import { ensureLabel, type Issue, isStillAt, readIssue, reopenIssue } from '../../adapters/github/issues.ts';
import { documents } from '../../adapters/store/document-kinds.ts';
import type { SourceSettings } from '../../config/integrations.ts';
import { type IssueRef, issueName, isTrigger } from '../../core/names.ts';
import { enterEvent, finishEvents, isFinished, newThread } from '../../core/source-thread.ts';
import { keys } from '../../core/store-keys.ts';
import { SOURCE_MARKER } from '../../core/wording/markers.ts';
import { MAX_SOURCE_BODY, MAX_SOURCE_TITLE, sourceComment, sourceIssue } from '../../core/wording/source.ts';
import { printable } from '../../core/wording/text.ts';
import { approve } from './approve.ts';
import { type OpenRepository, openRepository } from './find-issue.ts';
import { ensureKeyedIssue, type KeyedIssue } from './keyed-issue.ts';
import { withLease } from './lease.ts';
import type { Context } from './operation.ts';

const MAX_KEY = 200;

const upTo = (most: number): z.ZodString => z.string().max(most, `may have at most ${most} characters`);

export const sourceEvent = z.strictObject({
  key: upTo(MAX_KEY).min(1, 'must not be empty'),
  title: upTo(MAX_SOURCE_TITLE).refine((title) => printable(title).trim() !== '', 'must not be empty'),
  body: upTo(MAX_SOURCE_BODY).nullish(),
});

export interface Source extends SourceSettings {
  name: string;
}

export interface SourceAnswer {
  issue: string;
  url: string;
  outcome: 'opened' | 'updated' | 'reopened' | 'repeated';
  started: boolean;
}

/** Opens or updates the one Issue of a source's key. After any failure, the same event may be sent again. */
export async function receiveEvent(
  context: Context,
  source: Source,
  webhookId: string,
  event: z.output<typeof sourceEvent>,
): Promise<SourceAnswer> {
  const { store, redactor } = context;
  const repository = await openRepository(context, source.repo);
  const threadId = digest(repository.repoId, source.name, event.key);
  const eventId = digest(webhookId).slice(0, 16);
  const text = { title: redactor.scrub(event.title), body: redactor.scrub(event.body ?? '') };
  const draft = { ...sourceIssue(source.name, redactor.scrub(event.key), text), labels: source.labels };

  const document = documents.sourceThread(threadId);
  return withLease(store, { document, initial: newThread() }, async (thread, save) => {
    async function ensureIssue(): Promise<KeyedIssue> {
      const keyed = await ensureKeyedIssue(context, repository, `source ${threadId} ${thread.lost}`, draft);
      // The Issue is under Control's login, and an edit can take out the line that names the source.
      await store.write(keys.sourceOf(keyed.issue), source.name);
      return keyed;
    }
    if (isFinished(thread, eventId)) {
      const { issue, url } = await ensureIssue();
      return { issue: issueName(issue), url, outcome: 'repeated', started: false };
    }
    enterEvent(thread, eventId, text, Date.now());
    await save();

    let keyed = await ensureIssue();
    const found = keyed.created ? undefined : await readUnlessLost(repository, keyed.issue);
    const isLost = !keyed.created && !found;
    const isClosed = found?.state === 'closed';
    if (isLost) Object.assign(thread, { lost: thread.lost + 1, commentId: undefined });
    // Saved before the write, so that a repeat still starts the run if this request dies after it.
    if (isLost || isClosed) thread.openings += 1;
    await save();
    if (isLost) keyed = await ensureIssue();
    if (isClosed) await reopen(context, repository, keyed.issue, found);

    const { issue, url, created } = keyed;
    if (thread.latest && thread.count > 1) {
      const body = sourceComment(source.name, thread.count, thread.latest);
      const comment = { issue: issue.number, marker: SOURCE_MARKER, body, knownId: thread.commentId };
      thread.commentId = await ensureComment(repository.api, comment);
      await save();
    }
    const grant = { id: `${threadId}-${thread.openings}`, by: `the source ${source.name}`, agent: source.agent };
    const isOwed = source.start && thread.settled < thread.openings;
    const started = isOwed && (await approve(context, repository, issue.number, grant)).isNew;
    finishEvents(thread);
    await save();
    return { issue: issueName(issue), url, outcome: created ? 'opened' : isClosed ? 'reopened' : 'updated', started };
  });
}

function digest(...parts: (string | number)[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 32);
}

/** Undefined once it is deleted or transferred. A 404 proves neither, and must not open a second Issue. */
async function readUnlessLost({ api, repo }: OpenRepository, { number }: IssueRef): Promise<Issue | undefined> {
  const found = await unlessStatus([410], readIssue(api, number));
  return found && isStillAt(found, repo, number) ? found : undefined;
}

/** Closing withdrew the approval. A source must not bring it back, even if no worker has seen the Issue closed. */
async function reopen(
  { config, records }: Context,
  { api }: OpenRepository,
  issue: IssueRef,
  { labels }: Issue,
): Promise<void> {
  for (const label of labels.filter((each) => isTrigger(each, config.labels))) {
    await ensureLabel(api, issue.number, label, false);
  }
  await records.apply(issue, { type: 'issue-closed' });
  await reopenIssue(api, issue.number);
}
