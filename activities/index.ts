import { mapValues } from 'es-toolkit';
import { announcePauses } from './announce.ts';
import { assess } from './assess.ts';
import { challenge } from './contract/challenge.ts';
import { observe } from './contract/observe.ts';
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
import type { Slots } from './slots.ts';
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

const HEAVY_STEPS = { verify, merge, challenge, observe };

/** Any worker may run these. */
export type ShortActivities = Activities<typeof SHORT_STEPS & { enqueue: ReturnType<typeof createEnqueue> }>;
/** Any worker may run these, but only as many at once as it has capacity. */
export type VerifyActivities = Activities<typeof HEAVY_STEPS>;
/** These run on the host that the scheduler chose. */
export type HostActivities = Activities<{ runSession: ReturnType<typeof runSession>; fanIn: typeof fanIn }>;

type AnyStep = (services: Services, job: Job, input: never) => Promise<unknown>;

function asActivities<Steps extends Record<string, AnyStep>>(
  services: Services,
  steps: Steps,
  slots: Slots,
): Activities<Steps> {
  return mapValues(steps, (step) => activity(services, step, slots)) as Activities<Steps>;
}

export function shortActivities(services: Services, slots: Slots): ShortActivities {
  return asActivities(services, { ...SHORT_STEPS, enqueue: createEnqueue() }, slots);
}

export function verifyActivities(services: Services, slots: Slots): VerifyActivities {
  return asActivities(services, HEAVY_STEPS, slots);
}

export function hostActivities(services: Services): HostActivities {
  return { runSession: activity(services, runSession(new Preflight(services))), fanIn: activity(services, fanIn) };
}
