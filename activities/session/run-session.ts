import { join } from 'node:path';
import { isEqual, once } from 'es-toolkit';
import { queueSettingsOf, signalScheduler } from '../../adapters/temporal/signals.ts';
import { Workspace } from '../../adapters/workspaces/workspace.ts';
import { passesAtMidnight } from '../../core/budget.ts';
import { messageOf } from '../../core/errors.ts';
import { dueParticipant, participantIn } from '../../core/issue/participants.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import { parseRole, roleId } from '../../core/issue/role.ts';
import { overrunBlocker, timeBudgetBlocker } from '../../core/issue/spend.ts';
import type { ModelFault } from '../../core/model.ts';
import { issueName, workspaceName } from '../../core/names.ts';
import type { Outage } from '../../core/queue/state.ts';
import { type AttemptInput, type AttemptOutcome, NOT_NEEDED, over } from '../../core/step.ts';
import { modelOutage } from '../../core/wording/model-faults.ts';
import { recoveredSignal } from '../../workflows/messages.ts';
import { identityOf } from '../checks.ts';
import type { Job } from '../job.ts';
import { nextWithoutGitHub } from '../next-step.ts';
import { fetchBase, withMirror } from '../origin.ts';
import { forRun } from '../ports.ts';
import { unlessInterrupted, whileWanted } from '../record-watch.ts';
import { type Attempt, budgetOf, conversationOf, failed, type SessionPorts } from './attempt.ts';
import { isWorthSaving, saveCheckpoint } from './checkpoints.ts';
import { freeingDisk } from './full-disk.ts';
import { dailyBudgetOutage } from './preflight.ts';
import { localState, prepareWorkspace } from './prepare.ts';
import { ROLES } from './roles.ts';
import { Transcript } from './transcript.ts';
import { runTurn, type TurnOutcome } from './turn.ts';

/** Runs one attempt at a session on this host. How the session ended is in the record before this returns. */
export async function runSession(ports: SessionPorts, job: Job, input: AttemptInput): Promise<AttemptOutcome> {
  const { records, host, sandbox } = ports;
  const { issue } = input;
  const role = parseRole(input.node);
  const due = { role, session: input.session };
  const { record } = await records.apply(issue, { type: 'attempt-started', ...due }, job);
  const participant = dueParticipant(record, due);
  const session = participant?.conversation.session;
  if (!session || role.kind === 'fan-in' || !isActive(record)) return over(NOT_NEEDED);
  const id = { ...due, round: record.work.round, number: record.lastAttempt };
  const given = { ports: forRun(ports, record), id, session, runner: ROLES[role.kind], agent: participant.agent };

  const isWanted = (current: IssueRecord): boolean => dueParticipant(current, due)?.attempt === id.number;
  const warn = (problem: unknown): void => ports.log.warn({ issue: issueName(record) }, messageOf(problem));
  const name = workspaceName(issue, id.round, roleId(role));
  const outcome = whileWanted(ports, job, record, isWanted, (watched, watch) =>
    // An older attempt on this host sees the new attempt number and lets go of the workspace.
    host.exclusively(name, () =>
      withMirror(ports, record, async (mirror, scratch) => {
        const env = identityOf(record, id);
        const workspace = new Workspace({ folder: join(host.workspaces, name), scratch, sandbox, mirror, env });
        const transcript = new Transcript(ports, issue, id);
        const attempt = {
          ...given,
          job: watched,
          watch,
          scratch,
          mirror,
          workspace,
          transcript,
          diffed: {},
          warn,
        };
        return attempt.runner.withoutAgent?.(attempt)?.then(over) ?? work(attempt, input);
      }),
    ),
  );
  const ended = await unlessInterrupted(job, outcome);
  if (ended.outcome !== 'over' || role.kind !== 'coordinator') return ended;
  return { ...ended, next: (await nextWithoutGitHub(ports, issue).catch(warn)) ?? undefined };
}

async function work(attempt: Attempt, input: AttemptInput): Promise<AttemptOutcome> {
  const { ports, job, watch, session, id, runner } = attempt;
  const concluded = await runner.concludeFromStore?.(attempt);
  if (concluded) return over(concluded);
  const agent = ports.config.agents[attempt.agent];
  const endpoint = agent && ports.endpoints[agent.endpoint];
  if (!agent || !endpoint) throw new Error(`The host ${ports.host.name} has no agent "${attempt.agent}".`);

  // A role with no starting commit starts afresh, whatever this host has left of it.
  const local = runner.hasOwnTree && !conversationOf(attempt).startingCommit ? undefined : await localState(attempt);
  const isPaidFor = (local ? local.finished?.session : conversationOf(attempt).checkpoint?.finished) === session.number;
  const named = { ...agent, name: attempt.agent };
  const outage = isPaidFor ? undefined : await ports.preflight.check(named, input.probes, job.signal);
  if (outage) return pause(attempt, outage);
  const modelScope = `endpoint:${agent.endpoint}`;
  for (const scope of input.probes) if (scope !== modelScope) reportRecovered(attempt, input, scope);

  const base = await fetchBase(ports, job, watch.record, attempt.mirror);
  if ('blocker' in base) return over(await runner.giveUp(attempt, { kind: 'unstarted', blocker: base.blocker }));
  const unprepared = await runner.beforeWorkspace?.(attempt, base, isPaidFor);
  if (unprepared) return over(unprepared);
  const seen = (await runner.narrow?.(attempt, base)) ?? base;
  attempt.diffed.base = seen;
  const state = isPaidFor && local ? { ...local, attempt: id.number } : await prepareWorkspace(attempt, seen);
  if ('blocker' in state) return over(await runner.giveUp(attempt, { kind: 'unstarted', blocker: state.blocker }));
  await attempt.workspace.writeState(state);
  await ports.records.apply(watch.record, { type: 'workspace-ready', attempt: id, host: ports.host.name });

  // A checkpoint's result may be damaged.
  if (!isPaidFor || !state.finished) {
    const unstarted = await runner.beforeTurn?.(attempt, base);
    if (unstarted) return over(unstarted);
    job.assertCurrent();
    const onAnswer = once(() => input.probes.includes(modelScope) && reportRecovered(attempt, input, modelScope));
    const checkModel = (): Promise<ModelFault | undefined> => ports.preflight.models.afresh(agent, job.signal);
    const turn = runTurn(attempt, { agent, endpoint, base: seen, state, onAnswer, checkModel });
    const outcome = await freeingDisk(attempt, turn);
    if (outcome.why !== 'finished') {
      if (isWorthSaving(attempt, outcome.tokens)) await saveCheckpoint(attempt, state).catch(attempt.warn);
      return unfinished(attempt, outcome, agent.endpoint);
    }
  }
  if (!state.finished) throw new Error('The turn left no result.');
  return over(await runner.conclude(attempt, base, { ...state, finished: state.finished }));
}

async function unfinished(attempt: Attempt, outcome: TurnOutcome, endpoint: string): Promise<AttemptOutcome> {
  const { ports, watch } = attempt;
  const budget = budgetOf(attempt);
  // A reload has changed the budget since the halt, so the next attempt is judged by the new one.
  if ('budget' in outcome && !isEqual(outcome.budget, budget)) return { outcome: 'interrupted' };
  switch (outcome.why) {
    case 'failed':
      return over(await attempt.runner.giveUp(attempt, failed(attempt, outcome.reason, outcome.isFinal)));
    case 'service':
      return over(await attempt.runner.giveUp(attempt, { kind: 'unstarted', blocker: outcome.blocker }));
    case 'budget': {
      const { overrun, at } = outcome;
      if (passesAtMidnight(overrun, budget)) {
        const outage = dailyBudgetOutage(overrun, budget, at);
        return outage ? pause(attempt, outage) : { outcome: 'interrupted' };
      }
      const blocker = overrunBlocker(await ports.records.load(watch.record), overrun, budget);
      return over(await attempt.runner.giveUp(attempt, { kind: 'halted', blocker }));
    }
    case 'time':
      return over(await attempt.runner.giveUp(attempt, { kind: 'halted', blocker: timeBudgetBlocker(budget) }));
    case 'model':
      return pause(attempt, modelOutage({ agent: attempt.agent, endpoint }, outcome.fault));
    default:
      return watch.unwanted.aborted ? over(NOT_NEEDED) : { outcome: 'interrupted' };
  }
}

async function pause({ ports, watch, id }: Attempt, outage: Outage): Promise<AttemptOutcome> {
  const reason = ports.redactor.line(outage.reason);
  const record = await ports.records.load(watch.record);
  return { outcome: 'paused', outage: { ...outage, reason }, host: participantIn(record, id.role)?.conversation.host };
}

/** Should this be lost, the next session tries again once this one has released its slot. */
function reportRecovered({ ports: { temporal, config }, warn }: Attempt, { nonce }: AttemptInput, scope: string): void {
  signalScheduler(temporal, queueSettingsOf(config), recoveredSignal, { scope, nonce }).catch(warn);
}
