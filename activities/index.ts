import { mapValues, pick } from 'es-toolkit';
import { announcePauses } from './announce.ts';
import { assess } from './assess.ts';
import { challenge } from './contract/challenge.ts';
import { observe } from './contract/observe.ts';
import { createEnqueue } from './enqueue.ts';
import { effectAfterMerge } from './graph/effect.ts';
import { fanIn } from './graph/fan-in.ts';
import { openNodes, plan } from './graph/plan.ts';
import { heartbeatNow } from './heartbeat.ts';
import { activity, type Job, type Tracking } from './job.ts';
import { postAnswer, postPlan } from './plan/post.ts';
import { listRepos, poll, pollAll, pollUnlisted } from './poll.ts';
import type { WorkerPorts } from './ports.ts';
import { publish } from './publish.ts';
import { answer } from './pull/comments.ts';
import { confirmMerge } from './pull/confirm-merge.ts';
import { describe } from './pull/describe.ts';
import { dequeue, merge } from './pull/merge.ts';
import { sync } from './pull/sync.ts';
import { triage } from './pull/triage.ts';
import { findEnded, readPauses, requestResync, writePauses } from './queue.ts';
import { report } from './report.ts';
import type { Preflight } from './session/preflight.ts';
import { runSession } from './session/run-session.ts';
import { verify } from './verify.ts';

export type AllPorts = WorkerPorts & { preflight: Preflight };

/** Pairs a step with the names of its ports. The list compiles only if it matches the step's ports type exactly. */
function step<Given, Name extends keyof Given & keyof AllPorts, Input extends unknown[], Result>(
  run: (ports: Given, job: Job, ...input: Input) => Result,
  names: Name[] & (keyof Given extends Name ? unknown : { missing: Exclude<keyof Given, Name> }),
): (ports: Pick<AllPorts, Name>) => (job: Job, ...input: Input) => Result {
  return (ports) => run.bind(undefined, pick(ports, names) as Given);
}

const BASE = ['config', 'github', 'served', 'store', 'redactor'] as const;
const READ = ['config', 'github', 'store', 'mirrors', 'markdown', 'redactor'] as const;
const CHECKS = ['config', 'store', 'host', 'installs', 'sandbox', 'network', 'redactor'] as const;
const AGENT = ['endpoints', 'preflight', 'markdown', 'callProvider', 'newestConfig'] as const;

/** Any worker may run these. The keys are the names that Temporal knows. */
export const SHORT_STEPS = {
  assess: step(assess, [...READ, 'records', 'served', 'temporal', 'formerAgents']),
  report: step(report, ['config', 'records', 'store', 'served', 'github', 'temporal', 'markdown', 'redactor', 'log']),
  plan: step(plan, [...BASE, 'records', 'mirrors', 'markdown']),
  postPlan: step(postPlan, [...BASE, 'records', 'mirrors', 'markdown']),
  postAnswer: step(postAnswer, ['records', 'store', 'github', 'markdown', 'redactor']),
  openNodes: step(openNodes, ['config', 'records']),
  publish: step(publish, ['config', 'records', 'store', 'github', 'host', 'mirrors', 'markdown', 'redactor']),
  describe: step(describe, ['records', 'store', 'github', 'markdown']),
  sync: step(sync, ['config', 'records', 'store', 'github', 'host', 'mirrors']),
  triage: step(triage, [...READ, 'records']),
  answer: step(answer, ['records', 'github', 'markdown', 'redactor']),
  dequeue: step(dequeue, ['records', 'github']),
  readback: step(confirmMerge, ['config', 'records', 'store', 'github', 'host', 'mirrors']),
  enqueue: step(createEnqueue(), ['config', 'temporal']),
  findEnded: step(findEnded, ['temporal']),
  callRoll: step(requestResync, ['temporal']),
  readPauses: step(readPauses, ['store']),
  writePauses: step(writePauses, ['store']),
  announcePauses: step(announcePauses, ['config', 'store', 'temporal']),
  listRepos: step(listRepos, ['config']),
  sweep: step(poll, [...BASE, 'records', 'temporal', 'host', 'log']),
  pollAll: step(pollAll, [...BASE, 'records', 'temporal', 'host', 'log']),
  sweepUnlisted: step(pollUnlisted, ['config', 'records', 'served', 'temporal']),
};

/** Any worker may run these, but only as many at once as it has capacity. */
export const VERIFY_STEPS = {
  verify: step(verify, [...BASE, ...CHECKS, 'records', 'mirrors', 'log']),
  merge: step(merge, [...BASE, ...CHECKS, ...READ, 'records', 'log']),
  challenge: step(challenge, [...BASE, ...CHECKS, 'records', 'mirrors', 'markdown', 'callProvider']),
  effect: step(effectAfterMerge, ['config', 'records', 'store', 'redactor', 'callProvider']),
  observe: step(observe, ['config', 'records', 'served', 'callProvider']),
};

/** These run on the host that the scheduler chose. */
export const HOST_STEPS = {
  runSession: step(runSession, [...BASE, ...CHECKS, ...AGENT, 'records', 'mirrors', 'temporal', 'log']),
  fanIn: step(fanIn, [...BASE, ...CHECKS, 'records', 'mirrors', 'log']),
  heartbeatNow: step(heartbeatNow, ['attempts']),
};

type Steps = Record<string, (ports: AllPorts) => (job: Job, input: never) => Promise<unknown>>;
type Activity<Step> = Step extends (job: Job, ...input: infer In) => infer Out ? (...input: In) => Out : never;
type Activities<Table extends Steps> = { [Name in keyof Table]: Activity<ReturnType<Table[Name]>> };

export type ShortActivities = Activities<typeof SHORT_STEPS>;
export type VerifyActivities = Activities<typeof VERIFY_STEPS>;
export type HostActivities = Activities<typeof HOST_STEPS>;

/** Each activity takes the ports as they are when it starts, and keeps them through a reload. */
export function createActivities<Table extends Steps>(
  table: Table,
  current: () => AllPorts,
  tracking: Tracking,
): Activities<Table> {
  return mapValues(table, (withPorts) => (input: never) => {
    const ports = current();
    return activity(ports, withPorts(ports), tracking)(input);
  }) as Activities<Table>;
}
