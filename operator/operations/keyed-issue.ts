import { hash } from 'node:crypto';
import { digestOf } from '../../adapters/github/approved-text.ts';
import { findOpened, type IssueDraft, type OpenedIssue, openIssue } from '../../adapters/github/new-issue.ts';
import { documents, type Submission } from '../../adapters/store/document-kinds.ts';
import { readDocument } from '../../adapters/store/documents.ts';
import type { IssueRef } from '../../core/names.ts';
import { submissionMarker } from '../../core/wording/markers.ts';
import type { OpenRepository } from './find-issue.ts';
import { withLease } from './lease.ts';
import type { Context } from './operation.ts';

/** For clocks that differ from GitHub's. */
const LOOK_BACK_MS = 10 * 60_000;

type Opened = NonNullable<Submission['opened']>;

export interface KeyedIssue {
  /** A digest of the repository and the key. */
  id: string;
  issue: IssueRef;
  url: string;
  created: boolean;
  /** Whether the key first came with this title and body. */
  sameText: boolean;
}

/** Opens one Issue for a key, even if requests are repeated, race or lose their replies. */
export async function ensureKeyedIssue(
  { store, redactor }: Context,
  { api, repoId, repo }: OpenRepository,
  key: string,
  draft: IssueDraft,
): Promise<KeyedIssue> {
  const id = hash('sha256', `${repoId} ${key}`).slice(0, 32);
  const digest = digestOf(draft.title, draft.body);

  async function open({ tries, firstAt }: Submission): Promise<OpenedIssue> {
    const marker = submissionMarker(id);
    const findExisting = (): Promise<OpenedIssue | undefined> =>
      findOpened(api, marker, new Date(firstAt - LOOK_BACK_MS).toISOString());
    const earlier = tries > 1 && (await findExisting());
    if (earlier) return earlier;
    const text = { title: redactor.scrub(draft.title), body: `${redactor.scrub(draft.body)}\n\n${marker}`.trimStart() };
    return openIssue(api, { ...draft, ...text }).catch(
      async (error: unknown) => (await findExisting()) ?? Promise.reject(error),
    );
  }

  async function ensureOpened(submission: Submission, save: () => Promise<void>): Promise<KeyedIssue> {
    if (submission.opened) return found(submission, submission.opened);
    submission.tries += 1;
    await save();
    const { number, html_url: url } = await open(submission);
    submission.opened = { number, url };
    await save();
    return { ...found(submission, submission.opened), created: true };
  }

  function found(submission: Submission, { number, url }: Opened): KeyedIssue {
    return { id, issue: { repoId, repo, number }, url, created: false, sameText: submission.digest === digest };
  }

  // A repeat takes no lease, which a crash would leave behind.
  const document = documents.submission(id);
  const known = (await readDocument(store, document))?.value;
  if (known?.opened) return found(known, known.opened);
  const initial: Submission = { digest, firstAt: Date.now(), tries: 0 };
  return withLease(store, { document, initial }, ensureOpened);
}
