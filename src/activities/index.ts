import { announcePauses } from './announce.ts';
import { assess } from './assess.ts';
import { createEnqueue } from './enqueue.ts';
import { fanIn } from './graph/fan-in.ts';
import { openNodes, plan } from './graph/plan.ts';
import { activity, type Job } from './job.ts';
import { publish } from './publish.ts';
import { answer } from './pull/answer.ts';
import { dequeue, merge } from './pull/merge.ts';
import { readback } from './pull/readback.ts';
import { sync } from './pull/sync.ts';
import { triage } from './pull/triage.ts';
import { callRoll, findEnded, readPauses, writePauses } from './queue.ts';
import { report } from './report.ts';
import type { Services } from './services.ts';
import { Preflight } from './session/preflight.ts';
import { runSession } from './session/run-session.ts';
import { listRepos, sweep, sweepUnlisted } from './sweep.ts';
import { verify } from './verify.ts';

type Activity<Step> = Step extends (services: Services, job: Job, ...input: infer Input) => infer Result
  ? (...input: Input) => Result
  : never;

type Activities<Steps> = { [Name in keyof Steps]: Activity<Steps[Name]> };

const SHORT_STEPS = {
  assess,
  report,
  plan,
  openNodes,
  publish,
  sync,
  triage,
  answer,
  dequeue,
  readback,
  findEnded,
  callRoll,
  readPauses,
  writePauses,
  announcePauses,
  listRepos,
  sweep,
  sweepUnlisted,
};

/** Any worker may run these. */
export type ShortActivities = Activities<typeof SHORT_STEPS & { enqueue: ReturnType<typeof createEnqueue> }>;
/** Any worker may run these, but only as many at once as it has capacity. */
export type VerifyActivities = Activities<{ verify: typeof verify; merge: typeof merge }>;
/** These run on the host that the scheduler chose. */
export type HostActivities = Activities<{ runSession: ReturnType<typeof runSession>; fanIn: typeof fanIn }>;

export function shortActivities(services: Services): ShortActivities {
  const steps = { ...SHORT_STEPS, enqueue: createEnqueue() };
  const entries = Object.entries(steps).map(([name, step]) => [name, activity<never, unknown>(services, step)]);
  return Object.fromEntries(entries) as ShortActivities;
}

export function verifyActivities(services: Services): VerifyActivities {
  return { verify: activity(services, verify), merge: activity(services, merge) };
}

export function hostActivities(services: Services): HostActivities {
  return { runSession: activity(services, runSession(new Preflight(services))), fanIn: activity(services, fanIn) };
}
