import { log, type SignalDefinition, setHandler } from '@temporalio/workflow';
import { messageOf } from '../../core/errors.ts';
import {
  configure,
  endOutage,
  listHosts,
  nameRepo,
  release,
  reportHost,
  setPaused,
  setUnderway,
} from '../../core/queue/changes.ts';
import { positionOf, positionsOf, queueStatus, queueSummary } from '../../core/queue/view.ts';
import { fieldsOf, noteUnknownSignals, onSignal, onUpdate } from '../handling.ts';
import * as messages from '../messages.ts';
import { admit } from './admit.ts';
import { requireHost, requireNumbers, requireRepo, requireSettings, requireTicket } from './input.ts';
import type { SchedulerState } from './state.ts';

/** Signals that came with the start are handled in this order, which replay depends on. */
export function setHandlers(state: SchedulerState): void {
  handleActions(state);
  handleReports(state);
  handleQueries(state);
  setHandler(messages.enqueueUpdate, (requests) => admit(state, requests), {
    validator: (requests) => requests.forEach(requireTicket),
  });
  noteUnknownSignals('pause, resume or drain', (note) => {
    state.note = note;
    state.changed = true;
  });
}

function handleActions(state: SchedulerState): void {
  const { queue } = state;
  const on = <Input extends unknown[], Value>(
    { signal, update }: messages.Action<Input>,
    description: string,
    validate: (input: unknown) => Value,
    apply: (value: Value) => void,
  ): void => {
    onChange(state, signal, description, (input) => apply(validate(input)));
    onUpdate(update, description, validate, (value) => {
      apply(value);
      state.changed = true;
      return queueSummary(queue).join(' ');
    });
  };
  on(messages.pauseAction, 'Start no more sessions: any, or those of "OWNER/NAME"', requireRepo, (repo) =>
    setPaused(queue, true, repo),
  );
  on(messages.resumeAction, 'Undo the global pause, or that of "OWNER/NAME"', requireRepo, (repo) =>
    setPaused(queue, false, repo),
  );
  const knownHost = (input: unknown) => requireHost(queue, input);
  on(messages.drainAction, 'Move the sessions off "HOST" until it restarts', knownHost, ([name, host]) => {
    host.drained = true;
    for (const holder of queue.holders) if (holder.host === name) state.send(holder.ticket, messages.handOverSignal);
  });
  on(messages.configureAction, 'From a worker that starts', requireSettings, (settings) => configure(queue, settings));
}

function handleReports(state: SchedulerState): void {
  const { queue } = state;
  onChange(state, messages.hostSignal, 'From a worker, about itself', (report) => {
    if (typeof report.name !== 'string') throw new Error('it names no host.');
    requireNumbers({ capacity: report.capacity });
    reportHost(queue, report, Date.now());
  });
  onChange(state, messages.hostsSignal, 'From a worker, when a host has come or gone', (input) => {
    const capacities = fieldsOf(input);
    if (Object.keys(capacities).length === 0) throw new Error('it names no host.');
    requireNumbers(capacities);
    listHosts(queue, input, Date.now());
  });
  onChange(state, messages.underwaySignal, 'From an Issue, about its pull request', (change) => {
    requireNumbers({ repoId: change.repoId, number: change.number });
    setUnderway(queue, change);
  });
  onChange(state, messages.repositorySignal, "From a poll, about a repository's names", (repo) => {
    requireNumbers({ repoId: repo.repoId });
    nameRepo(queue, repo);
  });
  onChange(state, messages.releaseSignal, 'From a session that no longer needs its slot', (what) => {
    if (what.outage && !queue.outages[what.outage.scope]) log.warn(what.outage.reason);
    release(queue, what, Date.now());
  });
  onChange(state, messages.recoveredSignal, 'From a session that found an outage over', ({ scope, nonce }) => {
    if (endOutage(queue, scope, nonce, Date.now())) log.info(`The pause of ${scope} is over.`);
  });
}

function handleQueries(state: SchedulerState): void {
  const { queue } = state;
  setHandler(messages.queueStatusQuery, () => ({ ...queueStatus(queue, Date.now()), note: state.note }), {
    description: 'Limits, pauses, hosts, who runs and who is next',
  });
  setHandler(messages.positionQuery, (workflowId) => positionOf(queue, workflowId, Date.now()), {
    description: "An Issue's position in the queue, given its workflow id",
  });
  setHandler(messages.positionsQuery, (workflowIds) => positionsOf(queue, workflowIds, Date.now()), {
    description: 'The same, for a list of workflow ids',
  });
}

/** A signal that cannot be applied leaves a note, and never fails the workflow. */
function onChange<Input extends unknown[]>(
  state: SchedulerState,
  signal: SignalDefinition<Input>,
  description: string,
  apply: (input: Input[0]) => void,
): void {
  onSignal(signal, description, (input) => {
    try {
      apply(input);
    } catch (error) {
      state.note = `A ${signal.name} signal was ignored: ${messageOf(error)}`;
    }
    state.changed = true;
  });
}
