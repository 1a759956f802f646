import { shortDigest } from '../../adapters/digest.ts';
import { COORDINATOR_RESULT } from '../../config/agent-result.ts';
import { pathsToKeepTo } from '../../core/features.ts';
import { replanProblem } from '../../core/graph/replan.ts';
import { openSessions } from '../../core/graph/rules.ts';
import { totalsOf } from '../../core/graph/totals.ts';
import { expire } from '../../core/issue/retention.ts';
import { owner, verifier, writer } from '../world/graphs.ts';
import { Simulation, validate } from './graph-fixture.ts';

const planOf = (drafts) => {
  const nodes = validate(drafts).specs.map((spec) => ({ spec, digest: shortDigest(spec) }));
  return { by: 'coordinator', reason: '', task: 'task', instructions: '', nodes };
};

function coordinatorEnds(simulation, revision = {}) {
  const seen = simulation.work.messages.map(({ id }) => id);
  expect(simulation.apply('graph-proposed', { attempt: simulation.startAttempt(), seen, ...revision })).toBe(true);
}

function drawnByCoordinator(nodes, budget) {
  const simulation = new Simulation(nodes, budget);
  delete simulation.graph.bounds;
  return simulation;
}

describe("the coordinator's own graph", () => {
  test('is joined only once it has accepted the reports, and again after they change', () => {
    const simulation = drawnByCoordinator([writer('a'), writer('b')]);
    for (const version of ['1', '2']) {
      simulation.runOut([], () => ({ version }));
      expect([simulation.graph.fanIn, simulation.work.session.cause]).toEqual([undefined, 'accept']);
      coordinatorEnds(simulation);
      simulation.fanIn({ base: version, stale: ['a'] });
    }
  });

  test('is not accepted by an answer to reports that a person has had redone meanwhile', () => {
    const simulation = drawnByCoordinator([writer('a'), writer('b')]);
    simulation.runOut();
    simulation.assess([{ name: 'tell', node: 'a' }]);
    coordinatorEnds(simulation);
    simulation.runOut([], () => ({ version: '2' }));
    expect([simulation.graph.fanIn, simulation.work.session.cause]).toEqual([undefined, 'accept']);
  });

  test('that it keeps revising goes to a person, and a retry asks it again', () => {
    const nodes = [writer('a'), writer('b')];
    const simulation = drawnByCoordinator(nodes, { repairs: 1 });
    simulation.runOut();
    coordinatorEnds(simulation, { plan: planOf(nodes) });
    coordinatorEnds(simulation, { plan: planOf(nodes) });
    expect(simulation.assess()).toMatchObject({ phase: 'needs-you', reason: expect.stringContaining('not accepted') });
    expect(simulation.assess([{ name: 'retry' }]).reason).toContain("judging the nodes' reports");
  });
});

test('a failure is put to the coordinator at once, while only the nodes that have begun go on', () => {
  const simulation = new Simulation([writer('a'), writer('b'), writer('c')]);
  const running = simulation.startAttempt({ kind: 'node', id: 'b' });
  simulation.finish('a', { outcome: 'failed' });
  expect(openSessions(simulation.record, simulation.settings).map(({ node }) => node)).toEqual([undefined, 'b']);

  const deciding = simulation.startAttempt();
  expect(simulation.apply('note-shared', { attempt: running, text: 'Still here' })).toBe(true);
  simulation.startAttempt({ kind: 'node', id: 'b' });
  const directions = [{ node: 'b' }, { node: 'a', message: 'direction' }];
  expect(simulation.apply('graph-proposed', { attempt: deciding, seen: [], directions })).toBe(true);
  expect(simulation.states).toEqual({ a: 'queued', b: 'stopped', c: 'queued' });
});

test("a node's notes and messages are bounded, and one that is sent again counts once", () => {
  const simulation = new Simulation([writer('a')]);
  const attempt = simulation.startAttempt({ kind: 'node', id: 'a' });
  const taken = (type, field) => [...'1123456'].map((text) => simulation.apply(type, { attempt, [field]: text }));
  expect(taken('note-shared', 'text')).toEqual([true, true, true, true, true, true, false]);
  expect(taken('coordinator-told', 'message')).toEqual([true, true, true, true, false, false, false]);
  expect([simulation.graph.nodes[0].notes.length, simulation.work.messages.length]).toEqual([5, 3]);
});

describe('after the work is joined', () => {
  function joined(budget) {
    const simulation = new Simulation(
      [writer('a'), writer('b'), verifier('of-a', ['a']), verifier('of-b', ['b'])],
      budget,
    );
    simulation.runOut();
    simulation.now = 5000;
    const made = { candidate: { sha: 'joined', parents: ['base'] }, startingCommit: { attempt: 1, base: 'base' } };
    simulation.fanIn({ kind: 'integrated', made: { ...made, judged: { 'of-a': 'a', 'of-b': 'b' } } });
    return simulation;
  }

  function passesChecks(simulation, sha, judged) {
    simulation.work.change = { state: 'verifying', candidate: { sha, parents: ['base'], result: 1 } };
    simulation.apply('repair-checked', { sha, judged });
    simulation.apply('checks-passed', { sha, found: { checks: [] } });
    return simulation.assess().step.name;
  }

  test('a repair is published only once the verifiers whose part it changed have accepted it', () => {
    const simulation = joined();
    expect(passesChecks(simulation, 'joined', { 'of-a': 'a', 'of-b': 'b' })).toBe('publish');
    expect(passesChecks(simulation, 'repair', { 'of-a': 'a2', 'of-b': 'b' })).toBe('graph');
    expect(simulation.runOut()).toEqual(['of-a']);
    expect(simulation.assess().step).toEqual({ name: 'publish', sha: 'repair' });
  });

  test('a rejection goes back to the coordinator, and the same change again to a person', () => {
    const simulation = joined();
    passesChecks(simulation, 'repair', { 'of-a': 'a2', 'of-b': 'b' });
    simulation.finish('of-a', { outcome: 'rejected' });
    expect(simulation.assess().step.name).toBe('session');
    simulation.endSession(simulation.startAttempt(), {
      kind: 'changed',
      candidate: { sha: 'same', parents: ['base'] },
    });
    expect(passesChecks(simulation, 'same', { 'of-a': 'a2', 'of-b': 'b' })).toBe('wait');
    expect(simulation.assess().reason).toContain('The verifier "of-a" rejected the work');
    simulation.assess([{ name: 'retry' }]);
    expect(simulation.states).toMatchObject({ 'of-a': 'queued', 'of-b': 'passed' });
  });

  test('its paths still hold when the stored files have expired', () => {
    const simulation = joined();
    simulation.work.delivery = { state: 'pushed', head: { sha: 'joined' } };
    expire(simulation.record);
    expect(pathsToKeepTo(simulation.work)).toEqual([{ name: "the Issue's graph", patterns: ['a/**', 'b/**'] }]);
  });

  test('its totals count the sessions up to then', () => {
    const simulation = joined();
    passesChecks(simulation, 'repair', { 'of-a': 'a2', 'of-b': 'b' });
    simulation.runOut();
    expect(totalsOf(simulation.record)).toEqual({ elapsedMs: 5000, nodesMs: 4, costUsd: null, nodesCostUsd: null });
  });
});

const deploy = (more) => owner('deploy', { role: 'effect-owner', effect: 'staging', after_merge: true, ...more });

test.each([
  [[writer('a'), deploy({ effect: undefined })], 'it needs an effect'],
  [[writer('a'), deploy({ resources: ['db'] })], 'can have no resources'],
  [[writer('a', { needs: ['deploy'] }), deploy()], 'needs "deploy", which acts only after the merge'],
  [[owner('a'), deploy()], 'no node writes anything to merge'],
])('an effect after the merge is refused (%#)', (nodes, problem) => {
  expect(validate(nodes).problem).toContain(problem);
});

test.each([
  [[writer('a'), deploy()], 'must keep to the read paths'],
  [[writer('a', { read: ['docs', 'secrets'] }), deploy()], 'must keep to the read paths'],
  [[writer('a2', { write: ['a/**'] }), deploy()], 'must keep to the read paths that a person gave "a"'],
  [[writer('a', { read: ['docs/api'] }), deploy({ after_merge: false })], 'must wait for the merge'],
])('the coordinator cannot loosen what a person drew (%#)', (nodes, problem) => {
  const { graph } = new Simulation([writer('a', { read: ['docs'] }), deploy()]);
  expect(replanProblem(graph, validate(nodes).specs)).toContain(problem);
});

test('the coordinator may mend one part without the verifier of another, and reword a node within its own paths', () => {
  const [api, rest] = [writer('api', { read: ['docs'] }), writer('rest', { write: ['ui/**', '**/*.md'] })];
  const [ofApi, ofUi] = [verifier('of-api', ['api'], { read: ['api'] }), verifier('of-ui', ['rest'], { read: ['ui'] })];
  const { graph } = new Simulation([api, rest, ofApi, ofUi]);
  const fix = writer('fix', { write: ['ui/**'], needs: ['rest'] });
  expect(
    replanProblem(graph, validate([api, rest, fix, ofApi, { ...ofUi, needs: ['rest', 'fix'] }]).specs),
  ).toBeUndefined();
  const alone = new Simulation([api, rest]).graph;
  expect(replanProblem(alone, validate([api, { ...rest, objective: 'Try again' }]).specs)).toBeUndefined();
});

test('a verifier that would see nothing of a writer is refused', () => {
  expect(validate([writer('a'), verifier('check', ['a'], { read: ['docs'] })]).problem).toContain(
    'would see nothing that "a" writes',
  );
});

test('the coordinator waits for an effect that has begun, and every node holds what the Issue names', () => {
  const simulation = new Simulation([writer('a'), owner('post', { role: 'effect-owner', resources: ['mail'] })]);
  simulation.work.resources = ['db'];
  simulation.approve('post', 1000);
  simulation.apply('effect-began', { attempt: simulation.startAttempt({ kind: 'node', id: 'post' }) });
  simulation.finish('a', { outcome: 'failed' });
  expect(openSessions(simulation.record, simulation.settings)).toMatchObject([
    { node: 'post', resources: ['mail', 'db'] },
  ]);
  simulation.finish('post');
  expect(openSessions(simulation.record, simulation.settings)).toMatchObject([
    { session: simulation.work.session.number },
  ]);
});

describe('effects after the merge', () => {
  function merged(closedAt = 5000) {
    const simulation = new Simulation([writer('a'), deploy(), { ...deploy(), id: 'notify' }]);
    simulation.runOut();
    const made = {
      candidate: { sha: 'joined', parents: ['base'] },
      startingCommit: { attempt: 1, base: 'base' },
      judged: {},
    };
    simulation.fanIn({ kind: 'integrated', made });
    simulation.work.delivery = { state: 'open', pull: { number: 2 }, head: { sha: 'joined' } };
    simulation.record.receipts = [
      { pullRequest: 2, onBase: true, headSha: 'joined', mergeChecks: { outcome: 'passed' } },
    ];
    const comments = [];
    const snapshot = {
      ...simulation.snapshot,
      open: false,
      pull: { number: 2, state: 'merged', closedAt: new Date(closedAt).toISOString() },
      comments,
    };
    const say = (...bodies) => {
      for (const body of bodies)
        comments.push({
          id: comments.length + 1,
          by: 'maintainer',
          trusted: true,
          body,
          at: new Date(5000).toISOString(),
        });
      return simulation.assess([], snapshot).step.name;
    };
    return { simulation, say, snapshot };
  }

  test('an approval is used once, also when the files have expired since', () => {
    const { simulation, say } = merged();
    expect(say('/control approve deploy')).toBe('effect');
    simulation.apply('merge-effect-began', { node: 'deploy' });
    simulation.apply('merge-effect-ended', { node: 'deploy', result: { outcome: 'failed', reason: 'Why' } });
    simulation.apply('files-expired');
    expect(say()).toBe('end');
  });

  test.each(['/control stop', '/control stop --node deploy'])('%s calls one off', (stop) => {
    expect(merged().say('/control approve deploy', stop)).toBe('end');
  });

  test("an operator's stop calls one off", () => {
    const { simulation, say, snapshot } = merged();
    say('/control approve deploy');
    expect(simulation.assess([{ name: 'stop' }], snapshot).step.name).toBe('end');
  });

  test('a comment from before the merge that the run did not take approves nothing', () => {
    expect(merged(9000).say('/control approve deploy')).toBe('end');
  });

  test('an approval that is read together with failed checks must be given again', () => {
    const { simulation, say } = merged();
    simulation.record.receipts[0].mergeChecks = { outcome: 'failed', checks: [] };
    expect([say('/control approve deploy'), say('/control approve deploy')]).toEqual(['end', 'effect']);
  });

  test('a new label withdraws an approval', () => {
    const simulation = new Simulation([writer('a'), deploy()]);
    simulation.approve('deploy', 1000);
    expect(simulation.graph.nodes[1].approval).toBeDefined();
    simulation.work.messages.push({ id: 'task', kind: 'task', seen: true });
    const labelings = [{ ...simulation.snapshot.labelings[0], eventId: 2 }];
    simulation.assess([], { ...simulation.snapshot, labelings, text: { digest: 'digest', title: 'Title', body: '' } });
    expect(simulation.graph.nodes[1].approval).toBeUndefined();
  });

  test('one that is acting keeps its turn when an earlier one is approved', () => {
    const { simulation, say } = merged();
    say('/control approve notify');
    simulation.apply('merge-effect-began', { node: 'notify' });
    say('/control approve deploy');
    expect(simulation.apply('merge-effect-ended', { node: 'notify', result: { outcome: 'passed' } })).toBe(true);
  });
});

test("a node's effort is its own, or else its role's", () => {
  const roles = { careful: { effort: 'max', instructions: '' } };
  const { specs } = validate(
    [owner('a', { role: 'careful' }), owner('b', { role: 'careful', effort: 'low' }), owner('c')],
    { roles },
  );
  expect(specs.map(({ effort }) => effort)).toEqual(['max', 'low', undefined]);
});

test('a graph from a model that fills in every field asks for nothing by its empty ones', () => {
  const node = { ...deploy(), effort: null, read: [] };
  const graph = {
    reason: '',
    team: '',
    nodes: [node],
    redirect: [],
    stop: [],
    specialist: { objective: '', role: '', agent: '' },
  };
  const { result } = COORDINATOR_RESULT.parse({ status: 'graph', summary: 'Why', graph });
  expect(result.graph).toEqual({ reason: 'Why', draft: { nodes: [deploy()] } });
});
