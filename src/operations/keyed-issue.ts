import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '../adapters/github/approved-text.ts';
import { findOpened, type IssueDraft, type OpenedIssue, openIssue } from '../adapters/github/new-issue.ts';
import { updateDocument } from '../adapters/store/documents.ts';
import type { IssueRef } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import { submissionMarker } from '../core/wording/markers.ts';
import { type Context, OperationError } from './operation.ts';
import type { OpenRepository } from './repository.ts';

/** Longer than a look and a write may take at GitHub. */
const LEASE_MS = 70_000;
const WAIT_FOR_OTHER = { tries: 40, pauseMs: 250 };
/** For clocks that differ from GitHub's. */
const LOOK_BACK_MS = 10 * 60_000;

interface Submission {
  digest: string;
  firstAt: number;
  tries: number;
  lease?: { holder: string; until: number } | undefined;
  opened?: { number: number; url: string };
}

export interface KeyedIssue {
  /** Stands for the repository and the key. */
  id: string;
  issue: IssueRef;
  url: string;
  created: boolean;
  /** Whether the key first came with this title and body. */
  sameText: boolean;
}

/** Opens one Issue for a key, whatever is repeated, raced or lost on the way. */
export async function ensureKeyedIssue(
  { store, redactor }: Context,
  { api, repoId, repo }: OpenRepository,
  key: string,
  draft: IssueDraft,
): Promise<KeyedIssue> {
  const id = createHash('sha256').update(`${repoId} ${key}`).digest('hex').slice(0, 32);
  const digest = digestOf(draft.title, draft.body);
  const holder = randomUUID();
  const change = (edit: (known: Submission) => Submission): Promise<Submission> =>
    updateDocument<Submission>(store, keys.submission(id), (known) =>
      edit(known ?? { digest, firstAt: Date.now(), tries: 0 }),
    );

  async function open({ tries, firstAt }: Submission): Promise<OpenedIssue> {
    const marker = submissionMarker(id);
    const look = (): Promise<OpenedIssue | undefined> =>
      findOpened(api, marker, new Date(firstAt - LOOK_BACK_MS).toISOString());
    const earlier = tries > 1 && (await look());
    if (earlier) return earlier;
    const text = { title: redactor.scrub(draft.title), body: `${redactor.scrub(draft.body)}\n\n${marker}`.trimStart() };
    return openIssue(api, { ...draft, ...text }).catch(
      async (error: unknown) => (await look()) ?? Promise.reject(error),
    );
  }

  for (let waits = 0; waits < WAIT_FOR_OTHER.tries; waits++) {
    let submission = await change((known) => {
      if (known.opened || (known.lease?.until ?? 0) > Date.now()) return known;
      return { ...known, tries: known.tries + 1, lease: { holder, until: Date.now() + LEASE_MS } };
    });
    const created = submission.lease?.holder === holder;
    if (created) {
      const { number, html_url: url } = await open(submission).catch(async (error: unknown) => {
        await change((known) => ({ ...known, lease: undefined }));
        throw error;
      });
      submission = await change((known) => ({ ...known, lease: undefined, opened: { number, url } }));
    }
    if (submission.opened) {
      const { number, url } = submission.opened;
      return { id, issue: { repoId, repo, number }, url, created, sameText: submission.digest === digest };
    }
    await sleep(WAIT_FOR_OTHER.pauseMs);
  }
  throw new OperationError(503, 'Another request with this key is still opening its Issue. Try again in a minute.');
}
