import { shortDigest } from '../../adapters/digest.ts';
import type { GraphPlan } from '../../core/graph/plan.ts';
import { type GraphDraft, isSameSpec, type NodeSpec } from '../../core/graph/spec.ts';
import { findNode, type Graph } from '../../core/graph/state.ts';
import { type Checked, validateGraph } from '../../core/graph/validate.ts';
import type { ActiveRecord } from '../../core/issue/record.ts';
import type { Base } from '../origin.ts';
import type { Ports } from '../ports.ts';

interface Setting {
  base: Base;
  task: string;
  running?: Graph | undefined;
  /** Sessions that the nodes must leave over. */
  reserved?: number;
}

export function checkDraft(
  { config }: Ports<'config'>,
  { run, work, spend }: ActiveRecord,
  draft: GraphDraft,
  { base, task, running, reserved = 0 }: Setting,
): Checked {
  const isPaidFor = (spec: NodeSpec): boolean => {
    const known = findNode(work, spec.id);
    const hasRun = known?.result?.outcome === 'passed' || known?.session?.started === true;
    return work.graph?.task === task && hasRun && isSameSpec(known.spec, spec);
  };
  const sessionsLeft = config.budget.sessions_per_issue - spend.length - reserved;
  const limits = { agents: config.agents, defaultAgent: run.agent, sessionsLeft };
  return validateGraph(draft, { ...base.policy, ...limits, isPaidFor, running });
}

export function planned({
  specs,
  instructions,
}: Exclude<Checked, { problem: string }>): Pick<GraphPlan, 'nodes' | 'instructions'> {
  return { instructions, nodes: specs.map((spec) => ({ spec, digest: shortDigest(spec) })) };
}
