import { chooseProvider } from '../../adapters/providers/providers.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { NODE_RESULT } from '../../config/agent-result.ts';
import { failure, unknownEffect } from '../../core/graph/ends.ts';
import { informants, type NodeResult } from '../../core/graph/state.ts';
import { issueId, issueName } from '../../core/names.ts';
import type { StepEnd } from '../../core/step.ts';
import { describeResult } from '../../core/wording/node-prompt.ts';
import { oneLine } from '../../core/wording/text.ts';
import { shortDigest } from '../digest.ts';
import { callWithReceipt } from '../provider-call.ts';
import type { Attempt, RoleRunner } from '../session/attempt.ts';
import { briefNode, resultOf } from './briefing.ts';
import { collectNode } from './collect-node.ts';
import { beginNode, failInterruptedEffect, finishNode, nodeOf, setStartingTree } from './start-node.ts';

/** An agent that does one node of a graph, or a provider that performs its effect. */
export const graphNode: RoleRunner = {
  form: NODE_RESULT,
  hasOwnTree: true,
  trustsRepoSettings: true,
  access: (attempt) => nodeOf(attempt).node.spec.access,
  effort: (attempt) => nodeOf(attempt).node.spec.effort,
  reachesEffectHosts: (attempt) => nodeOf(attempt).node.approval?.used === true,
  withoutAgent: (attempt) => (nodeOf(attempt).node.spec.effect === undefined ? undefined : performEffect(attempt)),
  beforeWorkspace: setStartingTree,
  beforeTurn: beginNode,
  brief: briefNode,
  conclude: async (attempt, base, state) =>
    finishNode(attempt, await collectNode(attempt, base, state), state.finished.seen),
  giveUp: finishNode,
};

/** Has a provider perform the effect that a person approved. No agent comes between the two. */
async function performEffect(attempt: Attempt): Promise<StepEnd> {
  const { ports, watch, job } = attempt;
  const { record } = watch;
  const { graph, node } = nodeOf(attempt);
  const { id, objective, effect: scope = '' } = node.spec;
  if (node.approval?.used) return failInterruptedEffect(attempt);
  const resolution = await chooseProvider(ports.config, { capability: 'effect', scope });
  if ('handoff' in resolution) {
    const reason = `The node "${id}" cannot act. ${resolution.handoff}`;
    return finishNode(attempt, { kind: 'unstarted', blocker: { kind: 'provider', reason } });
  }

  const { name } = resolution.chosen;
  const parents = await Promise.all(informants(graph, node).map((parent) => resultOf(attempt, parent)));
  // The same after a new approval, so that the provider can tell a second try from a second effect.
  const idempotencyKey = `${issueId(record)}-${record.work.round}-${id}-${shortDigest(node.begun ?? node.inputs)}`;
  const input = { issue: issueName(record), node: id, objective, inputs: parents.map(describeResult), idempotencyKey };
  const unstarted = await beginNode(attempt);
  if (unstarted) return unstarted;
  job.assertCurrent();
  const answer = await callWithReceipt(ports, record, name, { capability: 'effect', scope, input, signal: job.signal });

  let result: NodeResult;
  if ('failure' in answer) {
    const unknown = answer.mayHaveHappened ? ` ${unknownEffect(id)}` : '';
    result = failure(`${oneLine(answer.failure, 200)}.${unknown}`);
  } else {
    const summary = ports.redactor.scrub(answer.output.summary);
    await saveResult(ports, record, attempt.id.number, { status: 'done', summary, question: '', feedback: [] });
    const reason = oneLine(`${name}: ${summary}`, 500);
    result = { outcome: 'passed', reason, report: attempt.id.number, digest: shortDigest(summary), proposals: [] };
  }
  return finishNode(attempt, { kind: 'reported', result });
}
