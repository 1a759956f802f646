import * as fc from 'fast-check';
import { matcher } from '../../adapters/git/changes.ts';
import { hasParallelWork } from '../../core/graph/order.ts';
import { covers, mayOverlap } from '../../core/graph/paths.ts';
import { enqueue, release, reportHost } from '../../core/queue/changes.ts';
import { dispatch } from '../../core/queue/dispatch.ts';
import { pack, unpack } from '../../core/queue/packing.ts';
import { newQueue } from '../../core/queue/state.ts';
import { queueSettings, request } from '../support/queue.ts';
import { Simulation, validate } from './graph-fixture.ts';

const holds = (...property) => fc.assert(fc.property(...property), { seed: 6, numRuns: 150 });

const NAMES = ['a', 'b', 'a.md', 'ab.ts'];
const pathsOf = (depth) =>
  depth === 0 ? [] : NAMES.flatMap((name) => [name, ...pathsOf(depth - 1).map((rest) => `${name}/${rest}`)]);
const PATHS = pathsOf(3);
const segment = fc.constantFrom(...NAMES, 'a', 'b', '*', '**', '*.md', 'a*', '?', '{a,b}', '[ab]');
const pattern = fc.array(segment, { minLength: 1, maxLength: 3 }).map((segments) => segments.join('/'));
const matched = (patterns) => PATHS.filter(matcher(patterns));
const share = (a, b) => matched(a).some(matcher(b));

/** A valid graph, listed in any order. */
const graphs = fc
  .tuple(
    fc.array(
      fc.record({
        kind: fc.constantFrom('writer', 'writer', 'reader', 'verifier'),
        needs: fc.array(fc.nat(), { maxLength: 2 }),
        write: fc.array(pattern, { minLength: 1, maxLength: 2 }),
        place: fc.nat(),
      }),
      { minLength: 1, maxLength: 8 },
    ),
    fc.boolean(),
  )
  .map(([seeds, integrates]) => {
    const nodes = seeds.map(({ kind, needs, write }, index) => ({
      id: `n${index}`,
      role: kind === 'verifier' ? kind : 'domain-owner',
      objective: 'Work',
      needs: index === 0 ? [] : needs.map((pick) => `n${pick % index}`),
      ...(kind === 'writer' && { write }),
    }));
    const joiner = { id: 'join', role: 'integration-writer', objective: 'Join', needs: [], write: ['shared'] };
    const shuffled = nodes.toSorted((a, b) => seeds[nodes.indexOf(a)].place - seeds[nodes.indexOf(b)].place);
    return integrates ? [joiner, ...shuffled] : shuffled;
  });
const picks = fc.array(fc.nat(), { minLength: 20, maxLength: 20 });
const ids = (nodes) => nodes.map((node) => node.id ?? node.spec.id).sort();

function upstream(graph, id) {
  return graph.nodes.find(({ spec }) => spec.id === id).after.flatMap((parent) => [parent, ...upstream(graph, parent)]);
}

describe('validation', () => {
  const FAULTS = {
    'is in a cycle': (node) => ({ needs: [node.id] }),
    'which is no node': () => ({ needs: ['nobody'] }),
    'no agent named "hal"': () => ({ agent: 'hal' }),
    'unknown role': () => ({ role: 'constructor' }),
    'a writer without write paths': () => ({ write: [] }),
    'leaves the repository': () => ({ read: ['a/../../etc'] }),
  };

  test('a valid graph passes, and one planted fault is refused with its node', () =>
    holds(graphs, fc.nat(), fc.constantFrom(...Object.keys(FAULTS)), (nodes, pick, fault) => {
      expect(ids(validate(nodes).specs)).toEqual(ids(nodes));
      const victim = nodes[pick % nodes.length];
      const { problem } = validate(nodes.map((node) => (node === victim ? { ...node, ...FAULTS[fault](node) } : node)));
      expect(problem).toContain(`The node "${victim.id}" `);
      expect(problem).toContain(fault);
    }));

  test('any needs are either refused as a real cycle, or run to the end', () =>
    holds(fc.array(fc.array(fc.nat({ max: 5 }), { maxLength: 2 }), { minLength: 6, maxLength: 6 }), (all) => {
      const nodes = all.map((needs, at) => ({
        id: `n${at}`,
        role: 'domain-owner',
        objective: 'Work',
        needs: needs.map((n) => `n${n}`),
      }));
      const { problem } = validate(nodes);
      if (!problem) return expect(new Simulation(nodes).runOut()).toHaveLength(6);
      const way = /cycle: (.*)\./.exec(problem)[1].split(' needs ');
      expect(way.at(-1)).toBe(way[0]);
      for (const [at, next] of way.slice(1).entries())
        expect(nodes.find(({ id }) => id === way[at]).needs).toContain(next);
    }));

  test('a graph is refused exactly when it has more nodes than sessions are left', () =>
    holds(graphs, fc.nat({ max: 10 }), (nodes, sessionsLeft) => {
      expect('problem' in validate(nodes, { sessionsLeft })).toBe(nodes.length > sessionsLeft);
    }));
});

describe('serialization', () => {
  test('patterns that share a path are known to overlap, and one that is covered matches nothing more', () =>
    fc.assert(
      fc.property(pattern, pattern, (a, b) => {
        if (share([a], [b])) expect(mayOverlap(a, b)).toBe(true);
        if (covers(a, b)) expect(matched([a])).toEqual(expect.arrayContaining(matched([b])));
      }),
      { seed: 6, numRuns: 1000 },
    ));

  test('in any order of finishing, each node runs once, after what it needs, and never beside a writer of its paths', () =>
    holds(graphs, picks, (nodes, order) => {
      const simulation = new Simulation(nodes);
      let most = 0;
      const ran = simulation.runOut(order, undefined, (open) => {
        most = Math.max(most, open.length);
        const writers = open.map(({ spec }) => spec.write).filter((paths) => paths.length > 0);
        for (const [at, paths] of writers.entries())
          for (const others of writers.slice(at + 1)) expect(share(paths, others)).toBe(false);
      });
      expect(ran.toSorted()).toEqual(ids(nodes));
      for (const { id, needs, write } of nodes) {
        for (const needed of needs) expect(ran.indexOf(needed)).toBeLessThan(ran.indexOf(id));
        if (write && ran.includes('join')) expect(ran.indexOf(id)).toBeLessThanOrEqual(ran.indexOf('join'));
      }
      expect(most > 1).toBe(hasParallelWork(validate(nodes).specs));
      expect(simulation.graph.fanIn).toBeDefined();
    }));

  test('no resource has two holders, and every ticket gets its turn', () =>
    holds(
      fc.array(fc.shuffledSubarray(['db', 'cache', 'port']), { maxLength: 15 }),
      picks,
      fc.integer({ min: 1, max: 4 }),
      (wanted, order, sessions) => {
        let queue = newQueue(queueSettings({ sessions }));
        reportHost(queue, { name: 'host', capacity: 4, state: 'started' }, 0);
        for (const [at, resources] of wanted.entries())
          enqueue(queue, request(at, { repoId: (at % 2) + 1, node: 'node', resources }));
        let granted = 0;
        for (const pick of order) {
          queue = unpack(pack(queue));
          granted += dispatch(queue, 0).length;
          const held = queue.holders.flatMap(({ ticket }) => wanted[ticket.number]);
          expect(new Set(held).size).toBe(held.length);
          if (queue.holders.length > 0) release(queue, queue.holders[pick % queue.holders.length].ticket, 0);
        }
        expect(granted).toBe(wanted.length);
      },
    ));
});

describe('invalidation', () => {
  const subset = fc
    .array(fc.boolean(), { minLength: 8, maxLength: 8 })
    .map((flags) => flags.flatMap((flag, at) => (flag ? `n${at}` : [])));

  test('after the base moves, exactly the nodes whose inputs changed run again', () =>
    holds(graphs, subset, subset, picks, (nodes, stale, differing, order) => {
      const simulation = new Simulation(nodes);
      simulation.runOut(order);
      const { graph } = simulation;
      simulation.fanIn({ stale });
      const again = simulation.runOut(order, (id) => ({ version: differing.includes(id) ? '-new' : '' }));

      const hasChanged = (id) => again.includes(id) && differing.includes(id);
      const writes = (id) => nodes.find((node) => node.id === id).write !== undefined;
      const expected = nodes.filter(
        ({ id, needs }) =>
          stale.includes(id) || needs.some(hasChanged) || upstream(graph, id).filter(writes).some(hasChanged),
      );
      expect(again.toSorted()).toEqual(ids(expected));
      expect(simulation.graph.fanIn).toBeDefined();
    }));

  test('failures hold up only their descendants, and a retry repeats nothing that passed', () =>
    holds(graphs, subset, picks, (nodes, failing, order) => {
      const simulation = new Simulation(nodes, { repairs: 0 });
      const { graph } = simulation;
      const first = simulation.runOut(order, (id) => (failing.includes(id) ? { outcome: 'failed' } : {}));
      const free = graph.nodes.filter((node) => !upstream(graph, node.spec.id).some((id) => failing.includes(id)));
      expect(first.toSorted()).toEqual(ids(free));
      expect(simulation.graph.fanIn === undefined).toBe(first.some((id) => failing.includes(id)));

      simulation.assess([{ name: 'retry' }]);
      const passed = first.filter((id) => !failing.includes(id));
      expect([...passed, ...simulation.runOut(order)].sort()).toEqual(ids(nodes));
    }));

  test('however sessions fail, no more are spent than the budget has', () =>
    holds(graphs, subset, picks, fc.integer({ min: 1, max: 9 }), (nodes, failing, order, sessions_per_issue) => {
      const simulation = new Simulation(nodes, { sessions_per_issue, repairs: 0 });
      const ran = simulation.runOut(order, (id) => (failing.includes(id) ? { kind: 'failed' } : {}));
      expect(ran.length).toBeLessThanOrEqual(sessions_per_issue);
      expect(
        Boolean(simulation.graph.fanIn) ||
          Boolean(simulation.work.blocker) ||
          Object.values(simulation.states).includes('failed'),
      ).toBe(true);
    }));

  test('a further reading changes nothing more', () =>
    holds(graphs, subset, picks, (nodes, failing, order) => {
      const simulation = new Simulation(nodes);
      const isSettled = () => {
        const before = structuredClone(simulation.record);
        simulation.assess();
        expect(simulation.record).toEqual(before);
      };
      simulation.runOut(order, (id) => (failing.includes(id) ? { outcome: 'failed' } : {}), isSettled);
      isSettled();
    }));
});
