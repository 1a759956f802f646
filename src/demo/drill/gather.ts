import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { git, gitEnvironment } from '../../adapters/git/git.ts';
import { unlessMissing } from '../../adapters/store/disk.ts';
import { Records } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import { issueOfBranch } from '../../core/names.ts';
import { tokensSpent } from '../../core/record/spend.ts';
import { keys } from '../../core/store-keys.ts';
import type { LocalGitHub } from '../github/local-github.ts';
import type { ModelCall } from '../model/script.ts';
import { issueOf, turnOf, turnOfResult } from './agent-script.ts';
import { type Call, DELETED, type IssueEvidence, type Push } from './evidence.ts';
import type { OpenedIssue } from './people.ts';
import { CHECK, CONTROL, partOf, REPO } from './setting.ts';

export interface Witnesses {
  dir: string;
  github: LocalGitHub;
  calls: ModelCall[];
  store: Store;
}

export async function gatherIssues(witnesses: Witnesses, issues: OpenedIssue[]): Promise<IssueEvidence[]> {
  const { dir, github } = witnesses;
  // Shared, so that it also has the commits that no branch holds any more.
  await git(dir, ['clone', '--quiet', '--shared', github.repository(REPO).path, 'pushed']);
  const gathered: IssueEvidence[] = [];
  for (const issue of issues) gathered.push(await gatherIssue(witnesses, issue));
  return gathered;
}

export async function readLogs(dir: string): Promise<string> {
  const names = await readdir(join(dir, 'logs'));
  return (await Promise.all(names.map((name) => readFile(join(dir, 'logs', name), 'utf8')))).join('');
}

async function gatherIssue(witnesses: Witnesses, { number, plot, agent }: OpenedIssue): Promise<IssueEvidence> {
  const { dir, github, calls, store } = witnesses;
  const issue = { repoId: github.repository(REPO).id, repo: REPO, number };
  const record = await new Records(store).load(issue);
  const files = await store.list(keys.files(issue));

  const pushes: Push[] = [];
  for (const { kind, actor, ref = '', sha = '', at } of github.writes()) {
    if (
      kind !== 'push' ||
      actor !== CONTROL ||
      sha === DELETED ||
      issueOfBranch(ref.replace('refs/heads/', '')) !== number
    )
      continue;
    const log = files.find(({ key }) => key === keys.verifyLog(issue, sha));
    const verification = log && { output: (await store.read(log.key)) ?? '', at: log.modifiedAt };
    pushes.push({ sha, at, verification, ...(await examine(join(dir, 'pushed'), sha, number)) });
  }
  const results = files
    .filter(({ key }) => key.includes('/results/'))
    .map(async ({ key, modifiedAt }) => ({ turn: turnOfResult((await store.read(key)) ?? ''), savedAt: modifiedAt }));

  return {
    ...{ number, plot, agent, pushes },
    labels: github.issue(REPO, number).labels,
    comments: github.comments(REPO, number).flatMap(({ author, body }) => (author === CONTROL ? [body] : [])),
    pulls: github
      .pulls(REPO)
      .filter(({ head }) => issueOfBranch(head) === number)
      .map((pull) => ({ number: pull.number, headSha: pull.headSha, body: pull.body })),
    calls: calls.filter((call) => issueOf(call) === number).map(describeCall),
    results: await Promise.all(results),
    recorded: { sessions: record.spend.length, attempts: record.fence, tokens: tokensSpent(record) },
  };
}

/** Runs the drill's own copy of the check, and nothing that came with the commit. */
async function examine(clone: string, sha: string, issue: number): Promise<Pick<Push, 'passes' | 'part' | 'text'>> {
  await git(clone, ['checkout', '--quiet', '--detach', sha]);
  const check = await execa('sh', ['-c', CHECK], {
    cwd: clone,
    env: gitEnvironment(),
    extendEnv: false,
    reject: false,
  });
  return {
    passes: !check.failed,
    part: (await unlessMissing(readFile(join(clone, partOf(issue)), 'utf8'))) ?? '',
    text: await git(clone, ['show', sha]),
  };
}

function describeCall(call: ModelCall): Call {
  const { at, prompts, commands, outputs, tokens, raw } = call;
  const opensConversation = prompts.length === 1 && commands.length === 0;
  return { at, turn: turnOf(call), opensConversation, hasWork: outputs.length > 0, tokens, request: raw };
}
