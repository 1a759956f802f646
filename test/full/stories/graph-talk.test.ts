import { block, owner, proposes, WRITE, withGraph, writer } from '../../world/graphs.ts';
import { project, writes } from '../../world/pulls.ts';
import { done, gate, never, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: { [SHOP]: project(), 'acme/auto': project('merge: auto\n') },
  config: {
    recovery: { heartbeat_timeout: '5s' },
    agents: { claude: { kind: 'claude', model: 'claude-opus-5-5', endpoint: 'anthropic' } },
  },
});

const say = (command, text = '') => run(`"$CONTROL_GRAPH" ${command} ${text}`);
/** Goes on running commands until a message comes. */
const busy = [run('sleep 0.5')];

test('when a node fails, the coordinator redirects one and stops another in mid-turn', async () => {
  const [ui, docs] = [gate(run('true')), gate(never())];
  ui.open();
  const fails = async () => {
    await Promise.all([ui.reached, docs.reached]);
    return { result: { status: 'blocked', summary: 'There is no such endpoint.' } };
  };
  const redirect = [{ node: 'ui', message: 'Use the old endpoint.' }];
  const issue = await withGraph(world, [writer('api'), writer('ui'), writer('docs')], {
    api: turns([fails]),
    ui: turns([ui, ...busy], [run(WRITE), done()]),
    docs: turns([docs]),
    coordinator: turns([proposes({ redirect, stop: ['docs'] })]),
  });
  await issue.reaches('needs-you', 'The node "docs" was stopped by the coordinator.');

  await issue.shows({ api: 'failed', ui: 'passed', docs: 'stopped' });
  expect(issue.callsOf('ui').at(-1).prompts[1]).toBe('## Message from the coordinator\n\nUse the old endpoint.');
  expect(await issue.sessions()).toEqual({ api: 1, ui: 1, docs: 1, coordinator: 1 });
});

test.each(['codex', 'pi', 'claude'])(
  'a running node of %s asks the coordinator, and gets its answer in the same turn',
  async (agent) => {
    const issue = await withGraph(world, [writer('api', { agent })], {
      api: turns([say('tell', `'Which port, "80" or 8080?'`), ...busy], [run(WRITE), done()]),
      coordinator: turns([proposes({ redirect: [{ node: 'api', message: 'Use 8080.' }] })]),
    });
    await issue.reaches('in-review');

    expect(issue.callsOf('coordinator')[0].prompts[0]).toContain(`not a maintainer's: "Which port, \\"80\\" or 8080?"`);
    expect(issue.callsOf('api').at(-1).prompts[1]).toContain('Use 8080.');
    expect(issue.callsOf('api').at(-1).outputs[0]).toContain('Sent.');
    expect(await issue.sessions()).toEqual({ api: 1, coordinator: 1 });
  },
);

test('notes reach a node that runs and one that starts later, across a crash and without secrets', async () => {
  const [shared, reading] = [gate(never()), gate(never())];
  const issue = await withGraph(world, [writer('api'), writer('ui'), owner('later', { needs: ['ui'] })], {
    api: turns(
      [say('note', `'The port is 8080, sk-planted-model-key'`), say('note', 'x'.repeat(501)), shared],
      [run(WRITE), done()],
    ),
    ui: turns([run(WRITE), reading], [say('notes'), done()]),
  });
  const [{ outputs }] = await Promise.all([shared.reached, reading.reached]);
  await world.control.kill();
  await world.start();
  await issue.reaches('in-review');

  expect(outputs).toEqual([expect.stringContaining('Shared.'), expect.stringMatching(/code 1.*1 to 500 characters/s)]);
  for (const text of [issue.callsOf('ui').at(-1).outputs.at(-1), issue.callsOf('later')[0].prompts[0]])
    expect(text).toContain('- api: "The port is 8080, [secret]"');
});

test("an ordinary Issue's session and checks wait for its resources, and so does its merge", async () => {
  const [working, holding] = [gate(done('Changed work.')), gate(done())];
  const body = block({ resources: ['staging-db'] });
  const issue = await world.label('Alone', { repo: 'acme/auto', body, agent: turns([run('touch work'), working]) });
  await working.reached;
  const other = await withGraph(world, [owner('load', { resources: ['staging-db'] })], { load: turns([holding]) });
  await other.reaches('queued', 'Waiting for the resource "staging-db".');
  const waiting = await world.label('Next', { body, agent: writes('next') });
  await waiting.reaches('queued', 'Waiting for the resource "staging-db".');

  // The checks go ahead of new work, so the queue is paused while the node takes the resource.
  await world.scheduler.executeUpdate('pause', { args: ['acme/auto'] });
  working.open();
  await holding.reached;
  await world.scheduler.executeUpdate('resume', { args: ['acme/auto'] });
  await world.eventually(async () =>
    expect(JSON.stringify(await world.scheduler.query('place', issue.workflowId))).toContain('staging-db'),
  );
  expect((await issue.record()).work.change.state).toBe('verifying');

  holding.open();
  await Promise.all([issue.reaches('done'), waiting.reaches('in-review')]);
  expect(await issue.status()).toMatchObject({ sessions: 1 });
});
