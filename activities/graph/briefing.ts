import { readResult } from '../../adapters/store/results.ts';
import { writePathsFor } from '../../core/graph/fan-in.ts';
import { ancestors, type GraphNode, informants, writersAmong } from '../../core/graph/state.ts';
import { nodePrompt, type ParentResult } from '../../core/wording/node-prompt.ts';
import type { Attempt, CommonFacts, Prompt } from '../session/attempt.ts';
import { withText } from '../session/briefing.ts';
import { nodeOf } from './start-node.ts';

export async function briefNode(attempt: Attempt, common: CommonFacts): Promise<Prompt> {
  const { graph, node } = nodeOf(attempt);
  const task = { id: graph.task, kind: 'task', by: '', wakes: false, seen: true } as const;
  const facts = {
    ...common,
    spec: node.spec,
    task: (await withText(attempt, task)).text,
    base: node.startingCommit?.base ?? '',
    parents: await Promise.all(informants(graph, node).map((parent) => resultOf(attempt, parent))),
    buildsOn: writersAmong(ancestors(graph, node)).flatMap(({ spec, result }) => (result?.change ? spec.id : [])),
    conflicts: node.start?.conflicts ?? [],
    writePaths: writePathsFor(graph, node),
  };
  return (resumed) => nodePrompt({ ...facts, resumed });
}

export async function resultOf({ ports, watch }: Attempt, { spec, result }: GraphNode): Promise<ParentResult> {
  const stored = result?.report === undefined ? undefined : await readResult(ports, watch.record, result.report);
  const summary = result?.outcome === 'passed' ? stored?.summary : result?.reason;
  return { id: spec.id, role: spec.role, summary: summary ?? '', report: stored?.report };
}
