import { join } from 'node:path';
import { once } from 'es-toolkit';
import { queueSettingsOf, signalScheduler } from '../../adapters/temporal/signals.ts';
import { Workspace } from '../../adapters/workspaces/workspace.ts';
import { passesAtMidnight } from '../../core/budget.ts';
import { CHALLENGE } from '../../core/contract/challenge.ts';
import { messageOf } from '../../core/errors.ts';
import { isSessionOpen } from '../../core/graph/advance.ts';
import { COORDINATOR } from '../../core/graph/spec.ts';
import { findNode } from '../../core/graph/state.ts';
import type { ModelFault } from '../../core/model.ts';
import { issueName, workspaceName } from '../../core/names.ts';
import type { Outage } from '../../core/queue/state.ts';
import type { IssueRecord, LiveRecord } from '../../core/record/record.ts';
import { overrunHold, timeBudgetHold } from '../../core/record/spend.ts';
import { modelOutage } from '../../core/wording/model-faults.ts';
import { type AttemptInput, type AttemptOutcome, OVER } from '../../core/workflow-inputs.ts';
import { recoveredSignal } from '../../workflows/messages.ts';
import { fetchBase } from '../base.ts';
import { identityOf } from '../checks.ts';
import { challenger } from '../contract/challenger.ts';
import { performEffect } from '../graph/effect.ts';
import { graphNode } from '../graph/node.ts';
import type { Job } from '../job.ts';
import { withMirror } from '../origin.ts';
import { forRun } from '../ports.ts';
import { whileWanted } from '../record-watch.ts';
import {
  type Attempt,
  holdsLane,
  laneIn,
  laneOf,
  type SessionPorts,
  sideLane,
  type Unfinished,
  writeFenced,
} from './attempt.ts';
import { isWorthSaving, saveCheckpoint } from './checkpoints.ts';
import { coordinator } from './coordinator.ts';
import { freeingDisk } from './full-disk.ts';
import { dailyBudgetOutage } from './preflight.ts';
import { localState, prepareWorkspace } from './prepare.ts';
import { Transcript } from './transcript.ts';
import { runTurn, type TurnOutcome } from './turn.ts';

/** Runs one attempt at a session on this host. How the session ended is in the record before this returns. */
export async function runSession(ports: SessionPorts, job: Job, input: AttemptInput): Promise<AttemptOutcome> {
  const { records, host, sandbox } = ports;
  const { issue, node: nodeId } = input;
  const isOpen = (record: IssueRecord): record is LiveRecord => isSessionOpen(record, input.session, nodeId);
  const record = await records.update(issue, (current) => {
    job.assertCurrent();
    if (!isOpen(current)) return;
    current.fence += 1;
    const lane = sideLane(current.work, nodeId);
    if (lane?.session) Object.assign(lane, { fence: current.fence, session: { ...lane.session, started: true } });
  });
  const session = laneIn(record.work, nodeId)?.session;
  if (!isOpen(record) || !session) return OVER;
  const { fence } = record;
  const cast = { ports: forRun(ports, record), session, fence, ...castFor(record, nodeId) };

  const isWanted = (current: IssueRecord): current is LiveRecord =>
    isOpen(current) && holdsLane(current, nodeId, fence);
  const warn = (problem: unknown): void => ports.log.warn({ issue: issueName(record) }, messageOf(problem));
  const name = workspaceName(issue, record.work.round, nodeId);
  const outcome = whileWanted(ports, record, isWanted, (watch) =>
    // An older attempt on this host sees the new fence and lets go of the workspace.
    host.exclusively(name, () =>
      withMirror(ports, issue, async (mirror, scratch) => {
        const env = identityOf(record, nodeId ?? COORDINATOR, session.number);
        const workspace = new Workspace({ folder: join(host.workspaces, name), scratch, sandbox, mirror, env });
        const watched = { ...job, signal: AbortSignal.any([job.signal, watch.unwanted]) };
        const attempt = { ...cast, job: watched, watch, scratch, mirror, workspace, warn };
        if (findNode(record.work, nodeId)?.spec.effect === undefined) return work(attempt, input);
        await performEffect(attempt);
        return OVER;
      }),
    ),
  );
  return outcome.then(
    (ended) => ended ?? OVER,
    (error: unknown) => (job.signal.aborted ? { outcome: 'interrupted' } : Promise.reject(error)),
  );
}

function castFor({ run, work }: LiveRecord, id: string | undefined): Pick<Attempt, 'part' | 'node' | 'agent'> {
  if (id === CHALLENGE) return { part: challenger, node: { id, access: 'read' }, agent: work.challenge?.agent ?? '' };
  const node = findNode(work, id)?.spec;
  return { part: node ? graphNode : coordinator, node, agent: node?.agent ?? run.agent };
}

async function work(attempt: Attempt, input: AttemptInput): Promise<AttemptOutcome> {
  const { ports, job, watch, workspace, session, part } = attempt;
  const agent = ports.config.agents[attempt.agent];
  const endpoint = agent && ports.endpoints[agent.endpoint];
  if (!agent || !endpoint) throw new Error(`The host ${ports.host.name} has no agent "${attempt.agent}".`);

  // A node without a footing starts afresh, whatever this host has left of it.
  const local = attempt.node && !laneOf(attempt).footing ? undefined : await localState(attempt);
  const isPaidFor = (local ? local.finished?.session : laneOf(attempt).checkpoint?.finished) === session.number;
  const named = { ...agent, name: attempt.agent };
  const outage = isPaidFor ? undefined : await ports.preflight.check(named, input.probes, job.signal);
  if (outage) return pause(attempt, outage);
  const modelScope = `endpoint:${agent.endpoint}`;
  for (const scope of input.probes) if (scope !== modelScope) reportRecovered(attempt, input, scope);

  const base = await fetchBase(ports, job, watch.record, attempt.mirror);
  if ('hold' in base) return finish(attempt, { kind: 'unstarted', hold: base.hold });
  if ((await part.seat?.(attempt, base, isPaidFor)) === false) return OVER;
  const transcript = new Transcript(attempt);
  const state =
    isPaidFor && local ? { ...local, fence: attempt.fence } : await prepareWorkspace(attempt, base, transcript);
  if ('hold' in state) return finish(attempt, { kind: 'unstarted', hold: state.hold });
  await workspace.writeState(state);
  await writeFenced(attempt, (lane, current) => {
    lane.host = ports.host.name;
    if (!attempt.node) current.unpublished = true;
  });

  // A checkpoint's result may be damaged.
  if (!isPaidFor || !state.finished) {
    if ((await part.takeUp?.(attempt)) === false) return OVER;
    job.assertCurrent();
    const onAnswer = once(() => input.probes.includes(modelScope) && reportRecovered(attempt, input, modelScope));
    const checkModel = (): Promise<ModelFault | undefined> => ports.preflight.models.afresh(agent, job.signal);
    const { policy } = base;
    const turn = runTurn(attempt, { agent, endpoint, policy, state, transcript, onAnswer, checkModel });
    const outcome = await freeingDisk(attempt, turn);
    if (outcome.why !== 'finished') {
      if (isWorthSaving(attempt, outcome.tokens)) await saveCheckpoint(attempt, state).catch(attempt.warn);
      return unfinished(attempt, outcome, agent.endpoint);
    }
  }
  if (!state.finished) throw new Error('The turn left no result.');
  await part.conclude(attempt, base, state, state.finished);
  return OVER;
}

async function finish(attempt: Attempt, end: Unfinished): Promise<AttemptOutcome> {
  await attempt.part.giveUp(attempt, end);
  return OVER;
}

async function unfinished(attempt: Attempt, outcome: TurnOutcome, endpoint: string): Promise<AttemptOutcome> {
  const { ports, watch } = attempt;
  const { budget } = ports.config;
  switch (outcome.why) {
    case 'failed':
      return finish(attempt, { kind: 'failed', reason: outcome.reason, isFinal: outcome.isFinal });
    case 'service':
      return finish(attempt, { kind: 'unstarted', hold: outcome.hold });
    case 'budget': {
      const { overrun, at } = outcome;
      if (passesAtMidnight(overrun, budget)) {
        const outage = dailyBudgetOutage(overrun, budget, at);
        return outage ? pause(attempt, outage) : { outcome: 'interrupted' };
      }
      const hold = overrunHold(await ports.records.load(watch.record), overrun, budget);
      return finish(attempt, { kind: 'halted', hold });
    }
    case 'time':
      return finish(attempt, { kind: 'halted', hold: timeBudgetHold(budget) });
    case 'model':
      return pause(attempt, modelOutage({ agent: attempt.agent, endpoint }, outcome.fault));
    default:
      return watch.unwanted.aborted ? OVER : { outcome: 'interrupted' };
  }
}

async function pause({ ports, watch, node }: Attempt, outage: Outage): Promise<AttemptOutcome> {
  const reason = ports.redactor.line(outage.reason);
  const { work } = await ports.records.load(watch.record);
  return { outcome: 'paused', outage: { ...outage, reason }, host: laneIn(work, node?.id)?.host };
}

/** Should this be lost, the next session tries again once this one has released its slot. */
function reportRecovered({ ports: { temporal, config }, warn }: Attempt, { nonce }: AttemptInput, scope: string): void {
  signalScheduler(temporal, queueSettingsOf(config), recoveredSignal, { scope, nonce }).catch(warn);
}
