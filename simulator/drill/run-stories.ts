import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { compact } from 'es-toolkit';
import { agentOf } from '../../adapters/agents/agents.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { AGENT_KINDS } from '../../core/agent-kinds.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { createRepository } from '../git-repository.ts';
import { type LocalGitHub, startLocalGitHub } from '../github/local-github.ts';
import type { ModelCall, Reply } from '../model/script.ts';
import { type ScriptedModel, startScriptedModel } from '../model/scripted-model.ts';
import { issueOf, nextReply } from './agent-script.ts';
import { Cluster, WORKERS } from './cluster.ts';
import { collectIssues, findLeftovers, readLogs } from './collect-evidence.ts';
import type { Evidence, Leftovers } from './evidence.ts';
import { FaultInjector } from './faults/injector.ts';
import { planFaults } from './faults/plan.ts';
import { FaultSchedule } from './faults/schedule.ts';
import { FILES, REPO, SECRETS, USERS } from './fixtures.ts';
import { chooseStories } from './stories.ts';
import { Users } from './users.ts';

const POLL_MS = 200;
/** With no write and no model call for this long, and no fault in effect, nothing more is going to happen. */
const STUCK_AFTER_MS = 60_000;
/** For a Control that never stops doing things. */
const LONGEST = { baseMs: 180_000, perIssueMs: 30_000 };
const SETTLES_WITHIN_MS = 60_000;
const QUIET_MS = 3000;

export interface DrillOptions {
  seed: number;
  issues: number;
  graphs: boolean;
  signal: AbortSignal;
  onProgress(line: string): void;
}

interface RunningDrill extends DrillOptions {
  dir: string;
  github: LocalGitHub;
  model: ScriptedModel;
  users: Users;
  injector: FaultInjector;
}

/** Puts Control through the seed's stories and faults in `dir`, stops every process, and returns what happened. */
export async function runStories(dir: string, options: DrillOptions): Promise<Evidence> {
  const { seed, issues, onProgress } = options;
  const over = new AbortController();
  const signal = AbortSignal.any([options.signal, over.signal]);
  const stories = chooseStories(
    seed,
    issues,
    options.graphs,
    AGENT_KINDS.filter((kind) => agentOf(kind).isInstalled()),
  );
  const schedule = new FaultSchedule(planFaults(seed, stories), ({ kind, what }) => onProgress(`${kind}: ${what}`));
  const cleanup = new AsyncDisposableStack();
  try {
    const github = await startLocalGitHub({ dir: join(dir, 'github') });
    cleanup.defer(() => github.close());
    await populate(github, dir);
    const users = new Users(github, stories);
    const script = (call: ModelCall): Promise<Reply> => {
      const issue = users.issues.find(({ number }) => number === issueOf(call));
      if (!issue) throw new Error('The prompt names none of the Issues.');
      return injector.onModelCall(call, nextReply(issue.plot, call));
    };
    const model = await startScriptedModel({ key: SECRETS.MODEL_KEY, script });
    cleanup.defer(() => model.close());

    const cluster = await Cluster.create({ dir, githubUrl: github.url, modelUrl: model.url });
    cleanup.defer(() => cluster.close());
    const store = await openStore({ path: cluster.storePath });
    const repoId = github.repository(REPO).id;
    // One may have just been damaged, which is for Control to repair.
    const find = (number: number): Promise<IssueRecord | undefined> =>
      new RecordReader(store).find({ repoId, number }).catch(() => undefined);
    const records = async (): Promise<IssueRecord[]> =>
      compact(await Promise.all(users.issues.map(({ number }) => find(number))));
    const injector: FaultInjector = new FaultInjector(github, { cluster, schedule, records, signal });
    onProgress(`Seed ${seed}: starting Temporal, serve and two workers. GitHub and the model are stand-ins.`);
    await cluster.startTemporal();
    signal.throwIfAborted();
    const temporal = await connectTemporal({ address: cluster.temporalAddress, namespace: 'default' });
    cleanup.defer(() => temporal.connection.close());
    await Promise.all((['serve', ...WORKERS] as const).map((member) => cluster.start(member)));
    github.setWebhook({ url: cluster.webhookUrl, secret: SECRETS.GITHUB_WEBHOOK_SECRET });

    const drill = { ...options, signal, dir, github, model, users, injector };
    await runUntilEnded(drill);
    const leftovers = await healAndWait(drill, temporal);
    const crashes = [...cluster.crashes];
    await cluster.close();
    onProgress('Checking the promises.');
    return {
      issues: await collectIssues({ dir, github, calls: model.calls, store }, users.issues),
      writes: github.writes(),
      faults: schedule.log,
      unfiredFaults: schedule.pending.map(({ kind }) => kind),
      log: await readLogs(dir),
      crashes,
      leftovers,
    };
  } finally {
    over.abort();
    await cleanup.disposeAsync();
  }
}

async function populate(github: LocalGitHub, dir: string): Promise<void> {
  for (const [login, permission] of Object.entries(USERS)) github.addUser(login, permission);
  await createRepository(join(dir, 'seed'), FILES);
  await github.addRepository(REPO, join(dir, 'seed'));
  // A drill packs hours of work into minutes.
  github.setQuota(1_000_000);
}

function lastActivity({ github, model }: RunningDrill): number {
  return Math.max(github.writes().at(-1)?.at ?? 0, model.calls.at(-1)?.at ?? 0);
}

async function runUntilEnded(drill: RunningDrill): Promise<void> {
  const { issues, users, injector, signal, onProgress } = drill;
  const deadline = Date.now() + LONGEST.baseMs + issues * LONGEST.perIssueMs;
  let [shown, faultAt] = [0, 0];
  while (shown < issues) {
    await users.act();
    await sleep(POLL_MS, undefined, { signal });
    if (users.ended !== shown) onProgress(`${users.ended} of ${issues} Issues have reached their end.`);
    shown = users.ended;
    if (injector.busy) faultAt = Date.now();
    if (Date.now() > Math.min(deadline, Math.max(lastActivity(drill), faultAt) + STUCK_AFTER_MS)) {
      return onProgress('Giving up on the rest.');
    }
  }
}

/** Ends the faults, sends every label's webhook again, and waits until Control is idle and has left nothing running. */
async function healAndWait(drill: RunningDrill, temporal: Client): Promise<Leftovers> {
  const { dir, github, issues, users, injector, signal, onProgress } = drill;
  onProgress('Ending the faults, and waiting until Control is idle.');
  await injector.heal();
  const labellings = github.deliveries().filter(({ action }) => action === 'labeled');
  // They would rescue a stranded Issue, and hide that it was.
  if (users.ended === issues) await Promise.all(labellings.map((delivery) => github.redeliver(delivery)));
  const healedAt = Date.now();
  for (;;) {
    await sleep(POLL_MS, undefined, { signal });
    const isLate = Date.now() - healedAt > SETTLES_WITHIN_MS;
    if (!isLate && Date.now() - Math.max(healedAt, lastActivity(drill)) < QUIET_MS) continue;
    const leftovers = await findLeftovers(temporal, dir);
    if (isLate || Object.values(leftovers).flat().length === 0) return leftovers;
  }
}
