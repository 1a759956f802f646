// What the coordinator can do to a running graph without drawing it anew.

import { saveMessage } from '../../adapters/store/messages.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import type { Direction } from '../../core/graph/commands.ts';
import type { NodeSpec } from '../../core/graph/spec.ts';
import { type Graph, statesOf } from '../../core/graph/state.ts';
import { type Checked, fault } from '../../core/graph/validate.ts';
import type { Attempt } from '../session/attempt.ts';

type Asked = NonNullable<AgentResult['graph']>;

/** `specs` are the nodes that the graph will have. */
export function directionProblem(specs: NodeSpec[], { redirect = [], stop = [] }: Asked): string | undefined {
  const told = redirect.map(({ node }) => node);
  const unknown = [...told, ...stop].find((id) => !specs.some((spec) => spec.id === id));
  if (unknown !== undefined) return fault({ id: unknown }, 'is not in the graph.');
  const independent = specs.find(({ id, kind }) => told.includes(id) && ['verifier', 'effect-owner'].includes(kind));
  return independent && fault(independent, `takes directions only from a person, as its role is ${independent.kind}.`);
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
