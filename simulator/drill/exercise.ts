import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { compact } from 'es-toolkit';
import { openStore } from '../../adapters/store/open-store.ts';
import { Records } from '../../adapters/store/records.ts';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import type { IssueRecord } from '../../core/record/record.ts';
import { createRepository } from '../git-repository.ts';
import { type LocalGitHub, startLocalGitHub } from '../github/local-github.ts';
import type { ModelCall, Reply } from '../model/script.ts';
import { type ScriptedModel, startScriptedModel } from '../model/scripted-model.ts';
import { issueOf, nextReply } from './agent-script.ts';
import { Cluster, WORKERS } from './cluster.ts';
import type { Evidence, Leftovers } from './evidence.ts';
import { planFaults } from './faults/plan.ts';
import { Saboteur } from './faults/saboteur.ts';
import { Timetable } from './faults/timetable.ts';
import { gatherIssues, readLogs } from './gather.ts';
import { findLeftovers } from './leftovers.ts';
import { People } from './people.ts';
import { FILES, REPO, SECRETS, USERS } from './setting.ts';
import { chooseStories } from './stories.ts';

const LOOK_EVERY_MS = 200;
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

interface Stage extends DrillOptions {
  dir: string;
  github: LocalGitHub;
  model: ScriptedModel;
  people: People;
  saboteur: Saboteur;
}

/** Puts Control through the seed's stories and faults in `dir`, stops every process, and returns what happened. */
export async function exercise(dir: string, options: DrillOptions): Promise<Evidence> {
  const { seed, issues, onProgress } = options;
  const over = new AbortController();
  const signal = AbortSignal.any([options.signal, over.signal]);
  const stories = chooseStories(seed, issues, options.graphs);
  const timetable = new Timetable(planFaults(seed, stories), ({ kind, what }) => onProgress(`${kind}: ${what}`));
  const parts = new AsyncDisposableStack();
  try {
    const github = await startLocalGitHub({ dir: join(dir, 'github') });
    parts.defer(() => github.close());
    await populate(github, dir);
    const people = new People(github, stories);
    const script = (call: ModelCall): Promise<Reply> => {
      const issue = people.issues.find(({ number }) => number === issueOf(call));
      if (!issue) throw new Error('The prompt names none of the Issues.');
      return saboteur.onModelCall(call, nextReply(issue.plot, call));
    };
    const model = await startScriptedModel({ key: SECRETS.MODEL_KEY, script });
    parts.defer(() => model.close());

    const cluster = await Cluster.create({ dir, githubUrl: github.url, modelUrl: model.url });
    parts.defer(() => cluster.close());
    const store = await openStore({ path: cluster.storePath });
    const repoId = github.repository(REPO).id;
    // One may have just been damaged, which is for Control to mend.
    const find = (number: number): Promise<IssueRecord | undefined> =>
      new Records(store).find({ repoId, number }).catch(() => undefined);
    const records = async (): Promise<IssueRecord[]> =>
      compact(await Promise.all(people.issues.map(({ number }) => find(number))));
    const saboteur: Saboteur = new Saboteur(github, { cluster, timetable, records, signal });
    onProgress(`Seed ${seed}: starting Temporal, serve and two workers. GitHub and the model are stand-ins.`);
    await cluster.startTemporal();
    signal.throwIfAborted();
    const temporal = await connectTemporal({ address: cluster.temporalAddress, namespace: 'default' });
    parts.defer(() => temporal.connection.close());
    await Promise.all((['serve', ...WORKERS] as const).map((member) => cluster.start(member)));
    github.setWebhook({ url: cluster.webhookUrl, secret: SECRETS.GITHUB_WEBHOOK_SECRET });

    const stage = { ...options, signal, dir, github, model, people, saboteur };
    await play(stage);
    const leftovers = await settle(stage, temporal);
    const crashes = [...cluster.crashes];
    await cluster.close();
    onProgress('Checking the promises.');
    return {
      issues: await gatherIssues({ dir, github, calls: model.calls, store }, people.issues),
      writes: github.writes(),
      faults: timetable.strikes,
      unfiredFaults: timetable.pending.map(({ kind }) => kind),
      log: await readLogs(dir),
      ...{ crashes, leftovers },
    };
  } finally {
    over.abort();
    await parts.disposeAsync();
  }
}

async function populate(github: LocalGitHub, dir: string): Promise<void> {
  for (const [login, permission] of Object.entries(USERS)) github.addUser(login, permission);
  await createRepository(join(dir, 'seed'), FILES);
  await github.addRepository(REPO, join(dir, 'seed'));
  // A drill packs hours of work into minutes.
  github.setQuota(1_000_000);
}

function lastActivity({ github, model }: Stage): number {
  return Math.max(github.writes().at(-1)?.at ?? 0, model.calls.at(-1)?.at ?? 0);
}

async function play(stage: Stage): Promise<void> {
  const { issues, people, saboteur, signal, onProgress } = stage;
  const deadline = Date.now() + LONGEST.baseMs + issues * LONGEST.perIssueMs;
  let [shown, faultAt] = [0, 0];
  while (shown < issues) {
    await people.act();
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    if (people.ended !== shown) onProgress(`${people.ended} of ${issues} Issues have reached their end.`);
    shown = people.ended;
    if (saboteur.busy) faultAt = Date.now();
    if (Date.now() > Math.min(deadline, Math.max(lastActivity(stage), faultAt) + STUCK_AFTER_MS)) {
      return onProgress('Giving up on the rest.');
    }
  }
}

/** Heals, tempts Control once more with every label's webhook, and waits until it holds nothing and is quiet. */
async function settle(stage: Stage, temporal: Client): Promise<Leftovers> {
  const { dir, github, issues, people, saboteur, signal, onProgress } = stage;
  onProgress('Healing, and waiting for all to settle.');
  await saboteur.heal();
  const labellings = github.deliveries().filter(({ action }) => action === 'labeled');
  // They would rescue a stranded Issue, and hide that it was.
  if (people.ended === issues) await Promise.all(labellings.map((delivery) => github.redeliver(delivery)));
  const healedAt = Date.now();
  for (;;) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    const isLate = Date.now() - healedAt > SETTLES_WITHIN_MS;
    if (!isLate && Date.now() - Math.max(healedAt, lastActivity(stage)) < QUIET_MS) continue;
    const leftovers = await findLeftovers(temporal, dir);
    if (isLate || Object.values(leftovers).flat().length === 0) return leftovers;
  }
}
