import { once } from 'node:events';
import { createServer } from 'node:http';
import {
  accepts,
  asGraph,
  block,
  nodeScripts,
  owner,
  proposes,
  reports,
  verifier,
  WRITE,
  withGraph,
  writer,
} from '../../world/graphs.ts';
import { Operator } from '../../world/operator.ts';
import { project } from '../../world/pulls.ts';
import { done, gate, never, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const POLICY = `roles:
  stylist: { agent: pi, instructions: Use the house colours. }
teams:
  pair:
    instructions: Keep to the plan.
    nodes:
      - { id: api, role: domain-owner, objective: The endpoint, write: [api] }
      - { id: ui, role: stylist, objective: The button, write: [ui] }
`;
const announced = [];
const outside = createServer((request, response) => response.end(String(announced.push(request.url))));
const world = useWorld(async () => {
  await once(outside.listen(0, '127.0.0.1'), 'listening');
  const sandbox = { effect_hosts: [`127.0.0.1:${outside.address().port}`] };
  return { repos: { [SHOP]: project(POLICY) }, config: { sandbox } };
});
afterAll(() => outside.close());
const api = new Operator(world);

describe('choosing', () => {
  test("a team brings its roles' agents and instructions", async () => {
    const issue = asGraph(await world.label('As a team', { body: block({ team: 'pair' }), agent: nodeScripts() }));
    await issue.reaches('in-review', 'The Issue asks for the team "pair".');
    const [{ agent, prompts }] = issue.callsOf('ui');
    expect(agent).toBe('pi');
    expect(prompts[0]).toContain('Keep to the plan.\n\nUse the house colours.');
  });

  test("the coordinator's graph runs once it is valid, and its reason is shown", async () => {
    const graph = (id) =>
      proposes({ reason: 'Two separate folders.', nodes: [writer('api'), writer('ui', { needs: id })] });
    const agent = nodeScripts({ coordinator: turns([graph(['nobody'])], [graph([])], [done()]) });
    const issue = asGraph(await world.label('Split it yourself', { agent, labels: ['agent:pi'] }));
    await issue.reaches('in-review', 'The coordinator split the work: Two separate folders.');
    expect(issue.callsOf('coordinator').at(-1).prompts[1]).toContain('The node "ui" needs "nobody", which is no node.');
    expect(issue.changedFiles()).toEqual(['api/work', 'ui/work']);
  });

  test('a proposed graph with nothing to run at the same time runs as LINEAR', async () => {
    const serial = proposes({ reason: 'In steps.', nodes: [writer('api'), writer('ui', { needs: ['api'] })] });
    const issue = asGraph(await world.label('In steps', { agent: turns([serial], [run(WRITE), done()]) }));
    await issue.reaches('in-review', /\*\*LINEAR\*\*: .*Nothing in it could run at the same time/);
    expect(issue.changedFiles()).toEqual(['coordinator/work']);
  });
});

describe('when a node does not pass', () => {
  test('a second stray change fails it, the coordinator cannot widen it, and a retry keeps its sibling', async () => {
    const scripts = {
      ui: turns([run('mkdir -p ui; ln -sf ../check.sh ui/link'), done()]),
      coordinator: turns([proposes({ nodes: [writer('api'), writer('ui', { write: ['**'] })] })], [done()]),
    };
    const issue = await withGraph(world, [writer('api'), writer('ui')], scripts);
    await issue.reaches('needs-you', 'outside its write paths: ui/link (a link to ../check.sh)');
    expect(issue.callsOf('coordinator').at(-1).prompts[1]).toContain('outside the paths that a person gave the graph');
    expect(issue.pulls).toEqual([]);

    delete scripts.ui;
    await issue.comment('/control retry');
    await issue.reaches('in-review');
    expect(await issue.sessions()).toEqual({ api: 1, ui: 3, coordinator: 2 });
    expect(issue.changedFiles()).toEqual(['api/work', 'ui/work']);
  });

  test("a verifier's rejection blocks publishing, until the coordinator's new node has mended it", async () => {
    const nodes = [writer('api'), writer('ui'), verifier('check', ['api', 'ui'])];
    const fixer = writer('fix', { write: ['api/fixed'], needs: ['api'] });
    const replan = gate(
      proposes({
        reason: 'Add the file.',
        nodes: [...nodes.slice(0, 2), fixer, verifier('check', ['api', 'ui', 'fix'])],
      }),
    );
    const judges = ({ outputs }) =>
      outputs[0].includes('fixed') ? accepts() : reports({ verdict: 'reject', findings: ['A file is missing'] });
    const scripts = {
      check: turns([run('ls api'), judges]),
      fix: turns([run('touch api/fixed'), done()]),
      coordinator: turns([proposes({ nodes: nodes.slice(0, 2) })], [replan]),
    };
    const issue = await withGraph(world, nodes, scripts);
    const { prompts } = await replan.reached;
    expect(prompts[0]).toContain('A file is missing');
    expect(prompts[1]).toContain('The node "check" is a verifier, so it must stay as it is.');
    expect(issue.pulls).toEqual([]);
    replan.open();
    await issue.reaches('in-review');
    expect(await issue.sessions()).toEqual({ api: 1, ui: 1, check: 2, fix: 1, coordinator: 2 });
  });
});

describe('people', () => {
  test("an effect waits for a trusted person's approval", async () => {
    const posts = turns([run(`curl -s http://127.0.0.1:${outside.address().port}/$CONTROL_NODE`), run(WRITE), done()]);
    const nodes = [writer('api'), owner('announce', { role: 'effect-owner', needs: ['api'] })];
    const issue = await withGraph(world, nodes, { api: posts, announce: posts });
    await issue.reaches('needs-you', '`/control approve announce`: The objective of announce');
    await issue.comment('/control approve announce', 'triager');
    await issue.comment('/control approve api');
    await issue.reaches('needs-you', 'is no effect owner');
    expect(issue.callsOf('announce')).toEqual([]);
    await issue.comment('/control approve announce');
    await issue.reaches('in-review');
    expect(announced).toEqual(['/announce']);
  });

  test('tell, stop and logs address one node, and a message waits until it is consumed', async () => {
    const stuck = gate(never());
    const scripts = { api: turns([run(`${WRITE}; echo api speaks`), stuck], [done()]) };
    const issue = await withGraph(world, [writer('api'), writer('ui'), verifier('check', ['api'])], scripts);
    await stuck.reached;
    await issue.comment('/control tell --node check Look at the edges');
    expect(await api.post('tell', { issue: issue.name, node: 'nobody', text: 'Hi' })).toMatchObject({ status: 404 });
    await api.post('stop', { issue: issue.name, node: 'api' });
    await issue.reaches('needs-you', 'The node "api" was stopped by');
    await issue.shows({ api: 'stopped', ui: 'passed', check: 'waiting' });
    const logsOf = async (query) =>
      JSON.stringify((await api.get('logs', { issue: issue.name, ...query })).body.events);
    expect(await logsOf({ node: 'api' })).toContain('api speaks');
    expect(await logsOf({ node: 'ui' })).not.toContain('api speaks');

    await issue.workflow.signal('tell', { node: 'api', text: 'Finish up' });
    await issue.workflow.signal('retry');
    await issue.reaches('in-review');
    expect(issue.callsOf('api').at(-1).prompts[1]).toContain('Finish up');
    expect(issue.callsOf('check')[0].prompts[0]).toContain('Message from maintainer\n\nLook at the edges');
    expect(issue.callsOf('ui').at(-1).raw).not.toMatch(/Finish up|Look at the edges/);
    expect(issue.file('api/work')).toBe('by api');
  });

  test('a message for the Issue goes to the coordinator, which may drop a node', async () => {
    const stuck = gate(never());
    const scripts = {
      ui: turns([run(WRITE), stuck]),
      coordinator: turns([run('touch mine || echo refused'), proposes({ nodes: [writer('api')] })]),
    };
    const issue = await withGraph(world, [writer('api'), writer('ui')], scripts);
    await Promise.all([stuck.reached, issue.shows({ api: 'passed' })]);
    await issue.comment('/control tell Forget the button');
    await issue.reaches('in-review');
    expect(issue.callsOf('coordinator').at(-1).outputs[0]).toContain('refused');
    expect(issue.changedFiles()).toEqual(['api/work']);
    expect(await issue.sessions()).toEqual({ api: 1, ui: 1, coordinator: 1 });
  });
});
