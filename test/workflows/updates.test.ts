import { execa } from 'execa';
import { signalIssue } from '../../adapters/temporal/signals.ts';
import { MAX_TELL_LENGTH } from '../../core/messages.ts';
import { commandSignal } from '../../workflows/messages.ts';
import { eventually } from '../support/eventually.ts';
import { queueSettings } from '../support/queue.ts';
import { TIMING, times, useRig } from '../support/workflow-rig.ts';
import { ISSUE, openIssue } from './issue-rig.ts';

const rig = useRig();

const update = (workflow, name, ...args) => workflow.executeUpdate(name, { args });
const refusalOf = (workflow, name, ...args) =>
  update(workflow, name, ...args).then(
    () => 'accepted',
    ({ cause }) => cause.message,
  );

async function updatesInHistory(workflow) {
  const { events } = await workflow.fetchHistory();
  return events.flatMap(
    (event) => event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest.input.name ?? [],
  );
}

describe("an Issue's Updates", () => {
  test('are refused with the reason and leave no trace, or reach the next assessment as the signals do', async () => {
    const { workflow, shows, commands } = await openIssue(rig);
    await shows({ reason: 'No graph.' });
    expect(await refusalOf(workflow, 'stop', { node: 'api' })).toBe(
      'there is no node "api". No work graph is running.',
    );
    await shows({ nodes: [{ id: 'api' }, { id: 'ui' }] });
    for (const [name, input, reason] of [
      ['tell', undefined, 'must be a JSON string'],
      ['tell', ' ', 'must be a JSON string'],
      ['tell', 'x'.repeat(MAX_TELL_LENGTH + 1), `of 1 to ${MAX_TELL_LENGTH} characters`],
      ['tell', { node: 7, text: 'Hello' }, 'must be the id of a node'],
      ['tell', { node: 'db', text: 'Hello' }, 'there is no node "db". The nodes are: api, ui.'],
      ['stop', 'api', 'must be nothing, or {"node": ID}'],
      ['retry', { node: 'api' }, 'takes no input'],
    ])
      expect(await refusalOf(workflow, name, input)).toContain(reason);
    expect(await workflow.query('status')).not.toHaveProperty('note');

    expect(await update(workflow, 'tell', 'Hello')).toBe('acme/repo-1#1 has accepted the tell.');
    await update(workflow, 'tell', { node: 'ui', text: 'Hello, ui' });
    await update(workflow, 'stop', { node: 'api' });
    await update(workflow, 'retry');
    await eventually(() =>
      expect(commands.map(({ id, ...command }) => command)).toEqual([
        { name: 'tell', by: 'an operator', text: 'Hello' },
        { name: 'tell', by: 'an operator', node: 'ui', text: 'Hello, ui' },
        { name: 'stop', by: 'an operator', node: 'api' },
        { name: 'retry', by: 'an operator' },
      ]),
    );
    expect(await updatesInHistory(workflow)).toEqual(['tell', 'tell', 'stop', 'retry']);

    await shows({ phase: 'done', reason: 'Merged into main.' });
    expect(await refusalOf(workflow, 'retry')).toBe('the Issue is done. Merged into main.');
  });

  test('while GitHub hangs, a full inbox refuses a tell, and a stop still ends the session', async () => {
    const issue = await openIssue(rig);
    issue.step = { name: 'session', session: 1, rank: 4, since: 1, agent: 'codex', endpoint: 'openai' };
    await issue.wake();
    await rig.hasRun([1]);
    const answer = await issue.hang();
    await times(25, 5, (index) => issue.workflow.signal('tell', `Message ${index}`));
    expect(await refusalOf(issue.workflow, 'tell', 'One more')).toContain('25 signals are already waiting');

    await update(issue.workflow, 'stop');
    const session = rig.temporal.workflow.getHandle('issue-1-1-session-1');
    expect(await session.result()).toMatchObject({ ended: 'cancelled' });
    issue.step = { name: 'wait' };
    answer();
    await eventually(() => expect(issue.commands.map(({ name }) => name)).toEqual([...Array(25).fill('tell'), 'stop']));
  });

  test('are refused once the workflow is being cancelled', async () => {
    const issue = await openIssue(rig);
    await issue.shows({ reason: 'Waits.' });
    // The workflow has seen the cancel once it asks for the assessment that stops the run.
    const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
    issue.gate = (commands) => {
      if (!commands.some(({ id }) => id.startsWith('cancel-'))) return undefined;
      asked.resolve();
      return answer.promise;
    };
    await issue.workflow.cancel();
    await asked.promise;
    const refusal = await refusalOf(issue.workflow, 'retry');
    answer.resolve();
    expect(refusal).toBe('the workflow is being cancelled.');
  });
});

test('a stop that starts the workflow reaches its first assessment', async () => {
  const { commands } = await openIssue(rig);
  await signalIssue(rig.temporal, ISSUE, TIMING, commandSignal, { name: 'stop', by: 'the API' });
  await eventually(() => expect(commands).toMatchObject([{ name: 'stop', by: 'the API' }]));
});

describe("the scheduler's Updates", () => {
  test('are refused with the reason and leave no trace, or change the queue as the signals do', async () => {
    await rig.open();
    const { scheduler } = rig;
    await rig.startSession(1);
    await rig.hasRun([1]);
    expect(await refusalOf(scheduler, 'pause', 7)).toContain('"OWNER/NAME" as a JSON string');
    expect(await refusalOf(scheduler, 'resume', 'shop')).toContain('"OWNER/NAME" as a JSON string');
    expect(await refusalOf(scheduler, 'drain', 'two')).toBe('its input must be one of the hosts: one.');
    expect(await refusalOf(scheduler, 'configure', {})).toBe('its sessions is not a number of 0 or more.');

    await update(scheduler, 'pause');
    await update(scheduler, 'pause', 'acme/shop');
    expect(await update(scheduler, 'resume')).toBe('1 running, 0 waiting. Paused by the operator: acme/shop.');
    await update(scheduler, 'configure', queueSettings({ sessions: 7 }, TIMING));
    await update(scheduler, 'drain', 'one');
    const drained = { hosts: [{ name: 'one', drained: true, running: 0 }], waiting: 1 };
    const status = await rig.shows({ ...drained, paused: false, pausedRepos: ['acme/shop'], limits: { sessions: 7 } });
    expect(status).not.toHaveProperty('note');
    const operators = (await updatesInHistory(scheduler)).filter((name) => name !== 'enqueue');
    expect(operators).toEqual(['pause', 'pause', 'resume', 'configure', 'drain']);
  });
});

test('`temporal workflow update` prints the answer, or fails with the reason', async () => {
  await (await openIssue(rig)).shows({ reason: 'Waits.' });
  const { address, namespace } = rig.target;
  const temporal = (id, name, input) =>
    execa({ reject: false, all: true, env: { PATH: process.env.PATH, HOME: rig.dir }, extendEnv: false })`temporal
      workflow update execute --address ${address} --namespace ${namespace} --workflow-id ${id} --name ${name} --input ${input}`;
  for (const [id, name, input, exitCode, output] of [
    ['issue-1-1', 'tell', '"Keep the old endpoint."', 0, 'acme/repo-1#1 has accepted the tell.'],
    ['issue-1-1', 'tell', '7', 1, 'must be a JSON string'],
    ['scheduler', 'pause', '"acme/shop"', 0, 'Paused by the operator: acme/shop.'],
    ['scheduler', 'drain', '"two"', 1, 'must be one of the hosts: one.'],
  ])
    expect(await temporal(id, name, input)).toMatchObject({ exitCode, all: expect.stringContaining(output) });
});
