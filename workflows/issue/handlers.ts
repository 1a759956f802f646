import { setHandler } from '@temporalio/workflow';
import { COMMAND_NAMES, type Command } from '../../core/messages.ts';
import { fieldsOf, noteUnknownSignals, onSignal, onUpdate } from '../handling.ts';
import * as messages from '../messages.ts';
import { acceptCommand, checkCommand, isName, type Unchecked, whyNoEffect } from './commands.ts';
import type { IssueState } from './state.ts';

/** Signals that came with the start are handled in this order, which replay depends on. */
export function setHandlers(state: IssueState): void {
  const { inbox, steps, status } = state;
  setHandler(messages.issueStatusQuery, () => status.current, { description: 'Phase, reason, pull request and spend' });
  onSignal(messages.wakeSignal, 'Read GitHub again', (cause) => inbox.wake(isName(cause) ? cause : 'wake signal'));
  onCommand(state, 'stop', messages.stopAction, 'Stop the run and keep its work, or one node: {"node": ID}');
  onCommand(state, 'retry', messages.retryAction, 'Continue a run that is stopped or needs a person');
  onCommand(
    state,
    'tell',
    messages.tellAction,
    'Give the agent a message: a JSON string, or {"node": ID, "text": TEXT}',
  );
  onSignal(messages.commandSignal, 'From the API: a command, with who asked for it', (input) => {
    const { name: given, by, ...rest } = fieldsOf(input);
    const name = COMMAND_NAMES.find((known) => known === given);
    if (name && isName(by)) receive(state, { ...rest, name, by }, `API ${name}`);
    else status.note('An order signal was ignored: it is for the API. Send stop, retry or tell.');
  });
  onSignal(messages.resyncSignal, 'From the scheduler, when it may have lost count of this Issue', () => {
    inbox.mustResync = true;
  });
  onSignal(messages.sessionWaitingSignal, 'From its session: why it waits, or null once it runs', (reason) => {
    steps.waiting = typeof reason === 'string' ? reason : undefined;
    state.showStatus();
  });
  noteUnknownSignals('wake, stop, retry or tell', (note) => status.note(note));
}

function onCommand<Input extends unknown[]>(
  state: IssueState,
  name: Command['name'],
  { signal, update }: messages.Action<Input>,
  description: string,
): void {
  const validate = (input: unknown): Omit<Command, 'id'> => {
    const command = checkCommand(state, commandOf(name, input));
    if (typeof command === 'string') throw new Error(command);
    // Meant for one node, it would otherwise act on the whole Issue.
    if (name !== 'tell' && input !== undefined && input !== null && !command.node)
      throw new Error(name === 'stop' ? 'its input must be nothing, or {"node": ID}.' : 'it takes no input.');
    const refusal = whyNoEffect(state, command);
    if (refusal) throw new Error(refusal);
    return command;
  };
  onSignal(signal, description, (input) => receive(state, commandOf(name, input), `${name} signal`));
  onUpdate(update, description, validate, (command) => {
    acceptCommand(state, command, `${name} Update`);
    return `${state.status.current.issue} has accepted the ${name}.`;
  });
}

function commandOf(name: Command['name'], input: unknown): Unchecked {
  const { node, text } = name === 'retry' ? {} : fieldsOf(input);
  return { name, by: 'an operator', node, text: node === undefined ? input : text };
}

/** A signal has no answer, so a refusal becomes a note in the status. */
function receive(state: IssueState, unchecked: Unchecked, cause: string): void {
  const command = checkCommand(state, unchecked);
  if (typeof command === 'string') state.status.note(`A ${unchecked.name} signal was ignored: ${command}`);
  else acceptCommand(state, command, cause);
}
