import { NODE_RESULT } from '../../config/agent-result.ts';
import { parseGraphBlock } from '../../config/graph.ts';
import { parseCommand } from '../../core/commands.ts';
import { hasParallelWork } from '../../core/graph/order.ts';
import { mayOverlap } from '../../core/graph/paths.ts';
import { replanProblem } from '../../core/graph/replan.ts';
import { owner, verifier, writer } from '../world/graphs.ts';
import { Simulation, validate } from './graph-fixture.ts';

const YAML = 'nodes: [{ id: API, role: Domain-Owner, objective: Go }]';

test.each([
  `Task\n\`\`\`control-graph\n${YAML}\n\`\`\``,
  `Task\r\n~~~~ yaml control-graph\r\n${YAML}\r\n~~~~\r\n`,
  `Task\n\`\`\`yaml\n# control-graph\n${YAML}\n\`\`\``,
])('the block is found, and is no part of the task: %j', (text) => {
  const draft = { nodes: [{ id: 'api', role: 'domain-owner', objective: 'Go' }] };
  expect(parseGraphBlock(text)).toEqual({ value: { draft, task: 'Task' } });
});

test.each([
  `<!--\n\`\`\`control-graph\n${YAML}\n\`\`\`\n-->`,
  `\`\`\`\`md\n\`\`\`control-graph\n${YAML}\n\`\`\`\n\`\`\`\``,
  `> \`\`\`control-graph\n> ${YAML}\n> \`\`\``,
])('a hidden or quoted block is no order: %j', (text) => {
  expect(parseGraphBlock(text)).toBeUndefined();
});

test('a mistake in the block names its line', () => {
  const { problems } = parseGraphBlock(
    '```control-graph\nnodes:\n  - { id: a, role: verifier, objective: Go, writes: [x] }\n```',
  );
  expect(problems).toEqual([expect.stringMatching(/^control-graph:2: nodes.0.writes: unknown key/)]);
});

test.each([
  [Array.from({ length: 25 }, (_, at) => owner(`n${at}`)), 'The node "n24" is one too many'],
  [[owner('a'), owner('a')], 'The node "a" is given twice'],
  [[owner('coordinator')], 'needs another id'],
  [[owner('a"]-->x')], 'needs another id'],
  [[owner('a', { role: 'integration-writer' })], 'is a writer without write paths'],
  [[verifier('a', [], { write: ['x'] })], 'has write paths'],
  [[writer('a', { write: ['/etc/passwd'] })], 'leaves the repository'],
  [[writer('a', { write: ['{..,x}/y'] })], 'leaves the repository'],
  [[writer('a', { write: ['src/x|**'] })], 'has "|"'],
  [[writer('a', { write: ['.git/hooks'] })], "git's own folder"],
  [['a', 'b'].map((id) => writer(id, { role: 'integration-writer' })), 'The node "b" is a second integration writer'],
  [[writer('a', { role: 'integration-writer' }), writer('b', { needs: ['a'] })], 'The node "b" writes after'],
  [{ team: 'toString' }, 'There is no team "toString"'],
  [[], 'no nodes'],
])('a graph is refused (%#)', (nodes, problem) => {
  expect(validate(nodes).problem).toContain(problem);
});

test.each([
  ['src/api/**', 'src/ui/**', false],
  ['src/*/api', 'src/*/ui', false],
  ['*.md', 'src/**', false],
  ['src', 'SRC/ui/button.ts', true],
  ['**/*.md', 'docs', true],
])('%s and %s may overlap: %s', (a, b, expected) => {
  expect(mayOverlap(a, b)).toBe(expected);
});

test('nodes that share a resource cannot run at the same time', () => {
  const withResources = (second) =>
    validate([writer('a', { resources: ['db'] }), writer('b', { resources: [second] })]).specs;
  expect([hasParallelWork(withResources('db')), hasParallelWork(withResources('cache'))]).toEqual([false, true]);
});

test('open sessions count against the budget before they start', () => {
  const simulation = new Simulation([writer('a'), writer('b'), writer('c')], { sessions_per_issue: 2 });
  expect(simulation.runOut()).toEqual(['a', 'b']);
  expect(simulation.work.blocker).toMatchObject({ kind: 'budget' });
});

test('the coordinator is asked once about the same failure', () => {
  const simulation = new Simulation([writer('a')]);
  simulation.finish('a', { outcome: 'failed' });
  expect(simulation.work.session).toMatchObject({ cause: 'graph' });
  delete simulation.work.session;
  simulation.assess();
  expect(simulation.work.session).toBeUndefined();
});

test('of two parallel writers that changed one file, the later is rejected', () => {
  const simulation = new Simulation([writer('a'), writer('b'), writer('c', { needs: ['a'] })]);
  simulation.runOut();
  simulation.fanIn({ written: { a: ['x'], b: ['b'], c: ['x'] } });
  expect(simulation.states).toEqual({ a: 'passed', b: 'passed', c: 'passed' });
  simulation.fanIn({ written: { a: ['x'], b: ['X/y'], c: [] } });
  expect(simulation.states).toEqual({ a: 'passed', b: 'failed', c: 'passed' });
});

test('a message reopens a node that has passed, and ends the fan-in', () => {
  const simulation = new Simulation([writer('a'), verifier('check', ['a'])]);
  simulation.runOut();
  simulation.assess([{ name: 'tell', node: 'a' }]);
  expect(simulation.graph.fanIn).toBeUndefined();
  expect(simulation.runOut([], () => ({ version: '2' }))).toEqual(['a', 'check']);
});

describe('an effect', () => {
  const effect = (objective) => owner('post', { role: 'effect-owner', objective, needs: ['a'] });

  test('loses its approval when it is changed, even to a comment that was on its way', () => {
    const simulation = new Simulation([writer('a'), effect('Post it')]);
    simulation.approve('post', 1000);
    simulation.plan([writer('a'), effect('Delete it all')], 5000);
    expect(simulation.approve('post', 3000)).toContain('has changed since');
    expect(simulation.runOut()).toEqual(['a']);
    expect(simulation.states.post).toBe('needs-approval');
  });

  test('that has begun is let finish when its parent is reopened, and a stop leaves its outcome unknown', () => {
    const simulation = new Simulation([writer('a'), effect('Post it')]);
    simulation.approve('post', 1000);
    simulation.finish('a');
    simulation.apply('effect-began', { attempt: simulation.startAttempt({ kind: 'node', id: 'post' }) });
    simulation.assess([{ name: 'tell', node: 'a' }]);
    expect(simulation.open.map(({ spec }) => spec.id)).toEqual(['a', 'post']);
    simulation.assess([{ name: 'stop', node: 'post' }]);
    expect(simulation.graph.nodes[1].result.reason).toContain('may or may not have happened');
  });

  test('that may have happened keeps that mark through a new plan, and cannot be dropped by one', () => {
    const simulation = new Simulation([writer('a'), effect('Post it')]);
    simulation.graph.nodes[1].begun = 'inputs';
    simulation.plan([writer('a'), effect('Post it again')]);
    expect(simulation.graph.nodes[1].begun).toBe('inputs');
    expect(replanProblem(simulation.graph, validate([writer('a')]).specs)).toContain('only a person may drop it');
  });

  test('is never repeated because its inputs changed', () => {
    const simulation = new Simulation([writer('a'), effect('Post it')]);
    simulation.approve('post', 1000);
    expect(simulation.runOut()).toEqual(['a', 'post']);
    simulation.fanIn({ base: 'moved', stale: ['a', 'post'] });
    expect(simulation.runOut([], () => ({ version: '2' }))).toEqual(['a']);
  });
});

test('a node runs again when a force push takes the base back to where it last went stale', () => {
  const simulation = new Simulation([writer('a')]);
  simulation.runOut();
  for (const base of ['moved', 'moved']) {
    simulation.fanIn({ base: base, stale: ['a', 'post'] });
    expect(simulation.runOut()).toEqual(['a']);
  }
});

test('an integration writer that Control adds to mend the whole is told what failed', () => {
  const simulation = new Simulation([writer('a'), writer('b')]);
  simulation.runOut();
  simulation.fanIn({ kind: 'checks-failed', note: 'note', reason: 'test failed' });
  expect(simulation.open).toMatchObject([{ spec: { id: 'integration' }, mends: true, messages: [{ id: 'note' }] }]);
});

describe("the coordinator's new plan", () => {
  const [api, ui, post] = [
    writer('api', { stale_if: [] }),
    writer('ui'),
    owner('post', { role: 'effect-owner', builds: true }),
  ];
  const check = verifier('check', ['api', 'ui']);
  function replan(nodes) {
    const { graph } = new Simulation([api, ui, post, check]);
    for (const { spec } of graph.nodes) spec.instructions = "The team's";
    const { specs } = validate(nodes, { running: graph });
    return { specs, graph, problem: replanProblem(graph, specs) };
  }

  test('keeps each node that it repeats, with what the coordinator cannot write', () => {
    const { specs, graph, problem } = replan([writer('api'), ui, owner('post', { role: 'effect-owner' }), check]);
    expect({ specs, problem }).toEqual({ specs: graph.nodes.map(({ spec }) => spec), problem: undefined });
  });

  test.each([
    [[api, ui, owner('post'), check], 'must stay an effect owner'],
    [[api, ui, { ...check, agent: 'pi' }], 'is a verifier, so it must stay'],
    [[api, writer('ui2', { write: ['ui'] }), verifier('check', ['api'])], 'the verifier "check" must need it'],
    [[api, ui, check, writer('more', { write: ['api/x'], needs: ['check'] })], 'the verifier "check" must need it'],
    [[api, { ...ui, write: ['**'] }, check], 'outside the paths that a person gave'],
  ])('is refused (%#)', (nodes, problem) => {
    expect(replan(nodes).problem).toContain(problem);
  });
});

test("a node's report is capped", () => {
  const { result } = NODE_RESULT.parse({
    status: 'done',
    facts: Array(50).fill('x'.repeat(600)),
    transcript: 'All of it',
  });
  expect(result.report.facts).toEqual(Array(20).fill(`${'x'.repeat(499)}…`));
  expect(JSON.stringify(result)).not.toContain('All of it');
});

test.each([
  ['/control stop --node API', { name: 'stop', node: 'api' }],
  ['/control tell --node `api` Be\nbrief', { name: 'tell', node: 'api', text: 'Be\nbrief' }],
  ['/control tell Use --node flags', { name: 'tell', text: 'Use --node flags' }],
  ['/control approve deploy', { name: 'approve', subject: 'deploy' }],
  ['/control approve', { name: 'unknown' }],
  ['/control retry --node api', { name: 'unknown' }],
])('%j is read', (body, command) => {
  expect(parseCommand(body)).toEqual(command);
});
