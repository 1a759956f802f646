import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { shortDigest } from '../../adapters/digest.ts';
import { readPullDiff } from '../../adapters/github/pull-diff.ts';
import { fileDiffSchema, readDiff, type StoredDiff } from '../../adapters/store/diffs.ts';
import { participantIn } from '../../core/issue/participants.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import { parseRole } from '../../core/issue/role.ts';
import { spendOf } from '../../core/issue/spend.ts';
import { issueId, issueName, short } from '../../core/names.ts';
import { receiptOf } from '../../core/pull/after-merge.ts';
import { keys } from '../../core/store-keys.ts';
import { formatTime } from '../../core/wording/text.ts';
import { issueField, nodeField } from './fields.ts';
import { findRecord, requireNode } from './find-issue.ts';
import { type Context, operation } from './operation.ts';

/** A page that is left open must not keep a session saving. */
const FRESH_FOR_MS = 5000;
const WAIT = { looks: 25, everyMs: 200 };

const output = z.object({
  issue: z.string(),
  source: z.enum(['workspace', 'commit', 'pull-request', 'none']),
  message: z.string().describe('what it is a diff of, for a person'),
  published: z.boolean(),
  sha: z.string().nullable(),
  from: z.string().nullable().describe('the commit that it is compared with'),
  at: z.string().nullable().describe('when it was taken'),
  files: z.array(fileDiffSchema),
  total: z.number().describe('how many files it changes'),
});

type Shown = Omit<z.output<typeof output>, 'issue'>;

export const diff = operation({
  name: 'diff',
  summary: "show an Issue's change against its base, whether or not it is published, and also while the agent works",
  scope: 'read',
  input: z.strictObject({ issue: issueField, node: nodeField }),
  output,
  positional: ['issue'],
  example: "'acme/shop#12'",
  async handle(context, { issue, node }) {
    const record = await findRecord(context, issue);
    if (node !== undefined) requireNode(record, node);
    await askForCheckpoint(context, record, node);
    return { issue: issueName(record), ...(await newestDiff(context, record, node)) };
  },
});

/** Has a running session save its work now. Should that take long, the last diff is shown, with its time. */
async function askForCheckpoint(
  { store, statuses }: Context,
  record: IssueRecord,
  node: string | undefined,
): Promise<void> {
  const session = participantIn(record, parseRole(node))?.conversation.session;
  if (!spendOf(record, session?.number) || (await statuses.find(issueId(record)))?.phase !== 'working') return;
  const last = await readDiff(store, keys.workspaceDiff(record, node));
  if (last && Date.now() - Date.parse(last.at) < FRESH_FOR_MS) return;
  const key = keys.diffWanted(record, node);
  await store.write(key, '');
  for (let looks = 0; looks < WAIT.looks && (await store.read(key)) !== undefined; looks++) await sleep(WAIT.everyMs);
}

async function newestDiff(context: Context, record: IssueRecord, node: string | undefined): Promise<Shown> {
  const { round, edits, delivery, change, graph, checkpoint } = record.work;
  const read = async (key: string): Promise<StoredDiff | undefined> => {
    const stored = await readDiff(context.store, key);
    return stored?.round === round ? stored : undefined;
  };
  const workspace = await read(keys.workspaceDiff(record, node));
  if (node !== undefined)
    return workspace ? ofWorkspace(workspace) : nothing(`The node "${node}" has changed nothing so far.`);

  const commit = await read(keys.commitDiff(record));
  const isOver = delivery.state === 'merged';
  if (workspace && edits.unpublished && !isOver && workspace.attempt > (commit?.attempt ?? 0))
    return ofWorkspace(workspace);
  const head = (isOver && receiptOf(record)?.headSha) || delivery.head?.sha;
  const isCurrent = commit && [head, isOver ? undefined : change.candidate?.sha].includes(commit.sha);
  if (commit && (isCurrent || (!delivery.pull && edits.unpublished)))
    return ofCommit(commit, commit.sha === head, !isActive(record) && delivery.state === 'open');
  // Someone else made the head, or the stored files have expired.
  if (delivery.pull) return ofPull(context, record, delivery.pull.number, head);
  if (graph && !graph.integrated) return nothing("The nodes' work is not joined yet. Each node has a diff of its own.");
  if (change.candidate || checkpoint?.edited)
    return nothing('The work is kept, but no diff of it is stored. The next session or verification brings one.');
  return nothing(edits.unpublished ? 'No change has been saved so far.' : 'Nothing has been changed.');
}

function ofWorkspace({ at, from, files, total }: StoredDiff): Shown {
  const message = `The agent's work as of ${formatTime(Date.parse(at))}. It is not verified or published.`;
  return { source: 'workspace', message, published: false, sha: null, at, from, files, total };
}

function ofCommit({ at, from, sha = '', files, total }: StoredDiff, published: boolean, isUnwatched: boolean): Shown {
  const later = isUnwatched ? ' The run is stopped, so what others push to the pull request is not shown.' : '';
  const message = `Commit ${short(sha)}, which is ${published ? '' : 'not '}published.${later}`;
  return { source: 'commit', message, published, sha, at, from, files, total };
}

async function ofPull(
  { github, redactor }: Context,
  record: IssueRecord,
  pull: number,
  head: string | undefined,
): Promise<Shown> {
  const { files, total } = await readPullDiff(github(record.repo, {}), pull);
  return {
    ...{ source: 'pull-request', message: `Pull request ${pull}, as GitHub has it.`, published: true },
    ...{ sha: head ?? null, from: null, at: new Date().toISOString(), total },
    files: files.map((file) => ({ ...file, patch: file.patch && redactor.scrub(file.patch) })),
  };
}

function nothing(message: string): Shown {
  return { source: 'none', message, published: false, sha: null, from: null, at: null, files: [], total: 0 };
}

export async function diffRevision({ store }: Context, record: IssueRecord): Promise<string> {
  const { round, edits, delivery, change, attempt } = record.work;
  const stored = await store.list(keys.diffs(record));
  const facts = [stored, round, attempt, edits.unpublished, delivery.state, delivery.head?.sha, change.state];
  return shortDigest(facts);
}
