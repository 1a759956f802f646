import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Client } from '@temporalio/client';
import { execa } from 'execa';
import { git, gitEnvironment } from '../../adapters/git/git.ts';
import { readCheckRuns } from '../../adapters/store/check-runs.ts';
import { unlessMissing } from '../../adapters/store/disk.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import { runningWorkflows, withDeadline } from '../../adapters/temporal/signals.ts';
import { messageOf } from '../../core/errors.ts';
import { totalSpent } from '../../core/issue/spend.ts';
import { issueOfBranch, SCHEDULER_ID } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { queueStatusQuery } from '../../workflows/messages.ts';
import { NO_COMMIT } from '../github/git/bare-repository.ts';
import type { LocalGitHub } from '../github/local-github.ts';
import { type ModelCall, nodeOf } from '../model/script.ts';
import { isAcceptance, issueOf, turnOf, turnOfResult } from './agent-script.ts';
import type { Call, IssueEvidence, Leftovers, Push } from './evidence.ts';
import { CHECK, CONTROL, fileOf, REPO } from './fixtures.ts';
import { writersOf } from './stories.ts';
import type { OpenedIssue } from './users.ts';

export interface Sources {
  dir: string;
  github: LocalGitHub;
  calls: ModelCall[];
  store: Store;
}

export async function collectIssues(sources: Sources, issues: OpenedIssue[]): Promise<IssueEvidence[]> {
  const { dir, github } = sources;
  // Shared, so that it also has the commits that no branch holds any more.
  await git(dir, ['clone', '--quiet', '--shared', github.repository(REPO).path, 'pushed']);
  const collected: IssueEvidence[] = [];
  for (const issue of issues) collected.push(await collectIssue(sources, issue));
  return collected;
}

export async function readLogs(dir: string): Promise<string> {
  const names = await readdir(join(dir, 'logs'));
  return (await Promise.all(names.map((name) => readFile(join(dir, 'logs', name), 'utf8')))).join('');
}

async function collectIssue(sources: Sources, { number, plot, agent }: OpenedIssue): Promise<IssueEvidence> {
  const { dir, github, calls, store } = sources;
  const issue = { repoId: github.repository(REPO).id, repo: REPO, number };
  const record = await new RecordReader(store).load(issue);
  const files = await store.list(keys.files(issue));
  const checkRuns = await readCheckRuns(store, issue);

  const clone = join(dir, 'pushed');
  const parts = writersOf(plot).map(({ node }) => fileOf(number, node));
  const pulls = github.pulls(REPO).filter((pull) => (issueOfBranch(pull.head) ?? pull.number) === number);
  const isItsBranch = (branch: string): boolean =>
    issueOfBranch(branch) === number || pulls.some(({ head }) => head === branch);
  const pushes: Push[] = [];
  let base = (await git(clone, ['rev-list', '--max-parents=0', 'HEAD'])).trim();
  for (const { kind, actor, ref = '', sha = '', at } of github.writes()) {
    if (kind === 'pull.merged') base = sha;
    const isPush = kind === 'push' && actor === CONTROL && sha !== NO_COMMIT;
    if (!isPush || !isItsBranch(ref.replace('refs/heads/', ''))) continue;
    // Not the commit's log, which a frozen worker writes again when it wakes.
    const run = checkRuns.findLast(
      (each) => each.kind === 'verification' && each.sha === sha && each.checks.every(({ passed }) => passed),
    );
    const verification = run && { output: run.checks.map(({ output }) => output).join('\n'), at: Date.parse(run.at) };
    pushes.push({ sha, at, verification, ...(await examine(clone, sha, base, parts)) });
  }
  const results = files
    .filter(({ key }) => key.includes('/results/'))
    .map(async ({ key, modifiedAt }) => {
      const finished = turnOfResult((await store.read(key)) ?? '');
      return finished ? [{ ...finished, savedAt: modifiedAt }] : [];
    });

  return {
    ...{ number, plot, agent, pushes },
    labels: github.issue(REPO, number).labels,
    comments: github.comments(REPO, number).flatMap(({ author, body }) => (author === CONTROL ? [body] : [])),
    pulls: pulls.map((pull) => ({ number: pull.number, headSha: pull.headSha, body: pull.body })),
    calls: calls.filter((call) => issueOf(call) === number).map(describeCall),
    results: (await Promise.all(results)).flat(),
    recorded: { sessions: record.spend.length, attempts: record.lastAttempt, ...totalSpent(record) },
  };
}

/** Runs the drill's own copy of the check, and nothing that came with the commit. */
async function examine(
  clone: string,
  sha: string,
  base: string,
  parts: string[],
): Promise<Pick<Push, 'passes' | 'parts' | 'paths' | 'text'>> {
  await git(clone, ['checkout', '--quiet', '--detach', sha]);
  const check = await execa('sh', ['-c', CHECK], {
    cwd: clone,
    env: gitEnvironment(),
    extendEnv: false,
    reject: false,
  });
  const contents = parts.map(async (path) => [path, (await unlessMissing(readFile(join(clone, path), 'utf8'))) ?? '']);
  const paths = await git(clone, ['log', '--format=', '--name-only', '--no-renames', `${base}..${sha}`]);
  return {
    passes: !check.failed,
    parts: Object.fromEntries(await Promise.all(contents)),
    paths: paths.split('\n').filter(Boolean),
    text: await git(clone, ['show', sha]),
  };
}

function describeCall(call: ModelCall): Call {
  const { at, prompts, commands, outputs, tokens, outputTokens, raw } = call;
  const opensConversation = prompts.length === 1 && commands.length === 0;
  const place = { node: nodeOf(call), turn: turnOf(call), opensConversation, hasWork: outputs.length > 0 };
  return { at, ...place, accepts: isAcceptance(call), tokens, outputTokens, request: raw };
}

/** What is still held or running. A query that fails counts as a leftover. */
export async function findLeftovers(temporal: Client, dir: string): Promise<Leftovers> {
  const ask = (question: () => Promise<string[]>): Promise<string[]> =>
    withDeadline(temporal, question).catch((error: unknown) => [`unknown (${messageOf(error)})`]);
  const [slots, sessionWorkflows, sandboxProcesses] = await Promise.all([
    ask(async () => {
      const { running, next } = await temporal.workflow.getHandle(SCHEDULER_ID).query(queueStatusQuery);
      return [...running, ...next].map(({ issue }) => issue);
    }),
    ask(() => runningWorkflows(temporal, "WorkflowType = 'session'")),
    sandboxesOf(dir),
  ]);
  return { slots, sessionWorkflows, sandboxProcesses };
}

/** A sandbox has no name, parent or environment to recognise it by, but it has part of the drill's folder mounted. */
async function sandboxesOf(dir: string): Promise<string[]> {
  const found: string[] = [];
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    // A process may end while it is looked at.
    const read = (file: string): Promise<string> => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
    if ((await read('mountinfo')).includes(basename(dir))) found.push(`${pid} ${(await read('comm')).trim()}`);
  }
  return found;
}
