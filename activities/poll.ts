import { chunk, isEqual } from 'es-toolkit';
import type { RepoApi } from '../adapters/github/client.ts';
import { listNewComments } from '../adapters/github/comments.ts';
import { listLabelled } from '../adapters/github/issues.ts';
import { listChangedPulls } from '../adapters/github/pulls.ts';
import { readLastPoll } from '../adapters/store/polls.ts';
import { clearRefusal, readRefusals } from '../adapters/store/repo-outages.ts';
import { readWatches } from '../adapters/store/watched-pulls.ts';
import { isDiscoveryPaused } from '../adapters/temporal/discovery-schedule.ts';
import { queueSettingsOf, runningWorkflows, signalScheduler } from '../adapters/temporal/signals.ts';
import { messageOf, RateLimitError } from '../core/errors.ts';
import { isActive } from '../core/issue/record.ts';
import { type IssueRef, issueOfBranch, parseIssueId } from '../core/names.ts';
import { differences, fingerprint, type PollMemory } from '../core/poll.ts';
import { keys } from '../core/store-keys.ts';
import { repositorySignal } from '../workflows/messages.ts';
import type { Job } from './job.ts';
import { type Ports, wake } from './ports.ts';
import { digestWatched } from './pull/watch.ts';
import { readUnlessWithdrawn } from './read-github.ts';

type PollPorts = Ports<'config' | 'records' | 'store' | 'served' | 'github' | 'temporal' | 'host' | 'redactor' | 'log'>;
type UnlistedPorts = Ports<'config' | 'records' | 'served' | 'temporal'>;

const WAKE_UPS_AT_ONCE = 10;

export async function listRepos({ config }: Ports<'config'>): Promise<string[]> {
  return config.repos;
}

/** One regular poll, unless the operator has paused the Schedule. Returns what `poll` says of each repository. */
export async function pollAll(ports: PollPorts, job: Job): Promise<Record<string, number | string>> {
  const { config, temporal, redactor, log } = ports;
  if (await isDiscoveryPaused(temporal)) return {};
  const explain = (error: unknown): string => {
    const message = redactor.line(messageOf(error));
    if (!(error instanceof RateLimitError || job.signal.aborted)) log.warn({ step: 'poll' }, message);
    return message;
  };
  const polls = config.repos.map(async (repo) => [repo, await poll(ports, job, repo).catch(explain)] as const);
  const [woken] = await Promise.all([Promise.all(polls), pollUnlisted(ports, job).catch(explain)]);
  return Object.fromEntries(woken);
}

/** Wakes every Issue of a repository that has changed since the last poll. Returns their count, or why it could not. */
export async function poll(ports: PollPorts, job: Job, listedName: string): Promise<number | string> {
  const key = `poll-${listedName}`;
  // A repository that hangs occupies one activity, not one for each later poll.
  if (ports.host.isBusy(key)) return 'An earlier poll is still reading it.';
  return ports.host.exclusively(key, () => pollOnce(ports, job, listedName));
}

/** Wakes the Issues of repositories that control.yaml names no longer, so that they stop. Returns how many. */
export async function pollUnlisted(ports: UnlistedPorts, job: Job): Promise<number> {
  const { config, records, served, temporal } = ports;
  const listed = config.repos.map((repo) => `'${repo}'`).join(', ');
  const workflows = await runningWorkflows(temporal, `WorkflowType = 'issue' AND Repo NOT IN (${listed})`);
  const unlisted: IssueRef[] = [];
  const running = workflows.flatMap((id) => parseIssueId(id) ?? []);
  for (const issues of Map.groupBy(running, ({ repoId }) => repoId).values()) {
    const record = issues[0] && (await records.find(issues[0]));
    if (!record || (await served.listedName(record.repoId, record.repo))) continue;
    unlisted.push(...issues.map((issue) => ({ ...issue, repo: record.repo })));
  }
  await wakeAll(ports, job, unlisted);
  return unlisted.length;
}

async function pollOnce(ports: PollPorts, job: Job, listedName: string): Promise<number | string> {
  const { config, store, records, temporal } = ports;
  const known = ports.github(listedName, job);
  const wasRefused = Object.hasOwn(await readRefusals(store), listedName);
  const repo = await readUnlessWithdrawn(ports, known);
  if ('gone' in repo) {
    await wakeRunning(ports, job, listedName);
    return repo.gone;
  }
  await ports.served.remember(repo.id, listedName);
  const api = known.at(repo.name);
  // An Issue whose record cannot be read is woken, and its own status says why.
  const recordOf = (number: number): ReturnType<typeof records.find> =>
    records.find({ repoId: repo.id, number }).catch(() => void changed.add(number));

  const before = await readLastPoll(store, repo.id, (message) => ports.log.warn(message));
  const readAt = Date.now();
  const [issues, pulls, watched, comments, workflows] = await Promise.all([
    // With none listed, every workflow is woken, and finds the repository archived.
    repo.archived ? ({} as PollMemory['issues']) : labelledIssues(ports, api, readAt),
    listChangedPulls(api, before.pullsSince),
    repo.archived ? ({} as Record<number, string>) : digestWatched(ports, api, repo.id),
    listNewComments(api, before.lastComment),
    runningIssues(ports, repo.id),
  ]);
  const names = [repo.name, listedName];
  const lastComment = comments[0]?.id ?? 0;
  const after: PollMemory = { issues, pulls: {}, watched, pullsSince: pulls[0]?.updatedAt, names, lastComment };
  if (!isEqual(before.names, names)) {
    await signalScheduler(temporal, queueSettingsOf(config), repositorySignal, { repoId: repo.id, names });
  }
  // Runs that ended because access was lost have not yet reported that on their Issues.
  const changed = new Set([
    ...differences(wasRefused ? {} : before.issues, issues),
    ...differences(before.watched ?? {}, watched).filter((number) => watched[number]),
  ]);

  for (const { number, branch, state, headSha, updatedAt } of pulls) {
    const issue = issueOfBranch(branch);
    if (issue === undefined) continue;
    after.pulls[number] = fingerprint([state, headSha], updatedAt, readAt);
    if (before.pulls[number] !== after.pulls[number] && (await recordOf(issue))?.work?.branch === branch)
      changed.add(issue);
  }

  // A command may be on a closed or unlabelled Issue, which no listing has. A watched pull request's is its Issue's.
  const followed = new Set((await readWatches(store, repo.id)).map(([, { pull }]) => pull));
  for (const { id, issue, isCommand } of comments) {
    if (!isCommand || id <= (before.lastComment ?? 0) || followed.has(issue)) continue;
    if (before.lastComment !== undefined || (await recordOf(issue))) changed.add(issue);
  }
  // A webhook can start a run that no poll sees, and an Issue can lose its workflow.
  const running = new Set(workflows);
  for (const number of running) if (!issues[number] && !watched[number]) changed.add(number);
  for (const number of Object.keys(issues).map(Number)) {
    if (running.has(number) || changed.has(number)) continue;
    const record = await recordOf(number);
    if (!record || isActive(record)) changed.add(number);
  }

  const toWake = [...changed].map((number) => ({ repoId: repo.id, repo: repo.name, number }));
  await wakeAll(ports, job, toWake);
  if (JSON.stringify(after) !== JSON.stringify(before))
    await store.write(keys.lastPoll(repo.id), JSON.stringify(after));
  if (wasRefused) await clearRefusal(store, listedName);
  return changed.size;
}

async function runningIssues({ temporal }: Ports<'temporal'>, repoId: number): Promise<number[]> {
  const ids = await runningWorkflows(temporal, `WorkflowType = 'issue' AND WorkflowId STARTS_WITH 'issue-${repoId}-'`);
  return ids.flatMap((id) => parseIssueId(id)?.number ?? []);
}

async function wakeRunning(ports: Ports<'config' | 'served' | 'temporal'>, job: Job, repo: string): Promise<void> {
  const repoId = await ports.served.idOf(repo);
  if (repoId === undefined) return;
  const issues = (await runningIssues(ports, repoId)).map((number) => ({ repoId, repo, number }));
  await wakeAll(ports, job, issues);
}

async function wakeAll(ports: Ports<'config' | 'temporal'>, job: Job, issues: IssueRef[]): Promise<void> {
  for (const some of chunk(issues, WAKE_UPS_AT_ONCE)) {
    job.signal.throwIfAborted();
    await Promise.all(some.map((issue) => wake(ports, issue, 'poll')));
  }
}

async function labelledIssues(ports: Ports<'config'>, api: RepoApi, readAt: number): Promise<PollMemory['issues']> {
  const { config } = ports;
  const { trigger } = config.labels;
  const labels = [trigger, ...Object.keys(config.agents).map((agent) => `${trigger}:${agent}`)];
  const issues = (await Promise.all(labels.map((label) => listLabelled(api, label)))).flat();
  return Object.fromEntries(
    issues.map(({ number, labels, comments, issue_dependencies_summary: blockers, updated_at }) => {
      return [number, fingerprint([labels, comments, blockers], updated_at, readAt)];
    }),
  );
}
