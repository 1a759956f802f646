// What the coordinator can do to a running graph without drawing it anew.

import { saveMessage } from '../../adapters/store/messages.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import type { Direction } from '../../core/graph/commands.ts';
import type { Graph } from '../../core/graph/state.ts';
import { statesOf } from '../../core/graph/state.ts';
import type { Checked } from '../../core/graph/validate.ts';
import { fault } from '../../core/graph/validate.ts';
import type { Attempt } from '../session/attempt.ts';

type Asked = NonNullable<AgentResult['graph']>;

/** `ids` are those of the nodes that the graph will have. */
export function directionProblem(
  { nodes }: Graph,
  ids: string[],
  { redirect = [], stop = [] }: Asked,
): string | undefined {
  for (const id of [...redirect.map(({ node }) => node), ...stop])
    if (!ids.includes(id)) return fault({ id }, 'is not in the graph.');
  const independent = nodes.find(
    ({ spec }) => ['verifier', 'effect-owner'].includes(spec.kind) && redirect.some(({ node }) => node === spec.id),
  );
  return (
    independent &&
    fault(independent.spec, `takes directions only from a person, as its role is ${independent.spec.kind}.`)
  );
}

export async function saveDirections(
  { ports, watch, id }: Attempt,
  { redirect = [], stop = [] }: Asked,
): Promise<Direction[]> {
  const told = redirect.map(async ({ node, message: text }, index) => {
    const message = `direction-${id.number}-${index}`;
    await saveMessage(ports.store, watch.record, message, text);
    return { node, message };
  });
  return [...(await Promise.all(told)), ...stop.map((node) => ({ node }))];
}

/** The graph with one more node, which is given the work and the reports of all that have passed. */
export function withSpecialist(graph: Graph, alone: Checked): Checked {
  if ('problem' in alone) return alone;
  const known = graph.nodes.map(({ spec }) => spec);
  if (graph.bounds) return { problem: 'A graph that a person drew gets no specialist.' };
  if (graph.hasSpecialist || alone.specs.some(({ id }) => known.some((spec) => spec.id === id)))
    return { problem: 'It has had its one specialist.' };
  const states = statesOf(graph);
  const needs = known.flatMap(({ id }) => (states.get(id) === 'passed' ? id : []));
  return { instructions: graph.instructions, specs: [...known, ...alone.specs.map((spec) => ({ ...spec, needs }))] };
}
