import { createHash } from 'node:crypto';
import { range } from 'es-toolkit';
import { AGENT_KINDS } from '../../core/agent-kinds.ts';
import { FAULT_KINDS, planFaults } from '../../simulator/drill/faults/plan.ts';
import { FaultSchedule } from '../../simulator/drill/faults/schedule.ts';
import { chooseStories, EXPECTED } from '../../simulator/drill/stories.ts';

function drill(seed, issues = 20, graphs = true) {
  const stories = chooseStories(seed, issues, graphs, AGENT_KINDS);
  return { stories, faults: planFaults(seed, stories) };
}

test('a seed repeats its stories and faults, and another seed has others', () => {
  expect(drill(7)).toEqual(drill(7));
  expect(drill(7).stories).not.toEqual(drill(8).stories);
  expect(drill(7).faults).not.toEqual(drill(8).faults);
});

test('20 Issues have every story, every agent and every kind of fault, for each of 20 seeds', () => {
  for (const { stories, faults } of range(1, 21).map((seed) => drill(seed))) {
    expect(new Set(stories.map(({ plot }) => plot))).toEqual(new Set(Object.keys(EXPECTED)));
    expect(new Set(stories.map(({ agent }) => agent))).toEqual(new Set(AGENT_KINDS));
    expect(new Set(faults.map(({ kind }) => kind))).toEqual(new Set(FAULT_KINDS));
  }
});

test('Codex stands in for an agent that is not installed', () => {
  const agents = chooseStories(1, 20, true, ['codex', 'pi']).map(({ agent }) => agent);
  expect(new Set(agents)).toEqual(new Set(['codex', 'pi']));
});

test('the fourth Issue is a graph, and every tenth after it', () => {
  const graphs = (issues) => drill(1, issues).stories.filter(({ plot }) => plot === 'graph').length;
  expect([1, 3, 4, 13, 14, 20, 100].map(graphs)).toEqual([0, 0, 1, 1, 2, 2, 10]);
});

test("seeds 181 and 182 have the stories and faults that the manual's figures were measured on", () => {
  const plans = JSON.stringify([181, 182].map((seed) => drill(seed)));
  expect(createHash('sha256').update(plans).digest('hex')).toBe(
    'be601798396061d9179187fb3ae7e6e8b8c4d4d8068fac9879039cef4e92695f',
  );
});

test('a fault fires when its counter reaches it, and at the next chance if it missed that one', () => {
  const fault = { kind: 'worker-killed', counter: 'turn', at: 2, variant: 0 };
  const schedule = new FaultSchedule([fault], () => {});
  const counters = ['turn', 'write', 'write', 'turn', 'turn'];
  expect(counters.map((counter) => schedule.next(counter))).toEqual([
    undefined,
    undefined,
    undefined,
    fault,
    undefined,
  ]);
  schedule.putBack(fault);
  expect(schedule.next('turn')).toBe(fault);
});

test('no fault fires after healing', () => {
  const schedule = new FaultSchedule([{ kind: 'github-5xx', counter: 'request', at: 1, variant: 0 }], () => {});
  schedule.close();
  expect(schedule.next('request')).toBeUndefined();
});
