// A provider performs the effect that a person approved. No agent comes between the two.

import { shortDigest } from '../../adapters/digest.ts';
import { chooseProvider } from '../../adapters/providers/providers.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { dueEffect } from '../../core/graph/after-merge.ts';
import { failure, interrupted, unknownEffect } from '../../core/graph/ends.ts';
import { type Graph, type GraphNode, informants, type NodeResult } from '../../core/graph/state.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { issueId, issueName } from '../../core/names.ts';
import { receiptOf } from '../../core/pull/after-merge.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { describeResult } from '../../core/wording/node-prompt.ts';
import { oneLine } from '../../core/wording/text.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';
import { callWithReceipt } from '../provider-call.ts';
import type { Attempt } from '../session/attempt.ts';
import { resultOf } from './briefing.ts';
import { beginNode, failInterruptedEffect, finishNode, nodeOf } from './start-node.ts';

type EffectPorts = Ports<'config' | 'records' | 'store' | 'redactor' | 'callProvider'>;

/** A node whose approval has just been used. */
interface Acting {
  record: IssueRecord;
  graph: Graph;
  node: GraphNode;
  provider: string;
}

export async function performEffect(attempt: Attempt): Promise<StepEnd> {
  const { ports, watch, job } = attempt;
  const { approval, spec } = nodeOf(attempt).node;
  if (approval?.used) return failInterruptedEffect(attempt);
  const resolution = await chooseProvider(ports.config, { capability: 'effect', scope: spec.effect ?? '' });
  if ('handoff' in resolution) {
    const reason = `The node "${spec.id}" cannot act. ${resolution.handoff}`;
    return finishNode(attempt, { kind: 'unstarted', blocker: { kind: 'provider', reason } });
  }
  const unstarted = await beginNode(attempt);
  if (unstarted) return unstarted;
  const result = await act(ports, job, { record: watch.record, ...nodeOf(attempt), provider: resolution.chosen.name });
  return finishNode(attempt, { kind: 'reported', result });
}

/** Performs the next effect that has waited for the merge. */
export async function effectAfterMerge(ports: EffectPorts, job: Job, { issue }: CommitInput): Promise<StepEnd> {
  const due = dueEffect(await ports.records.load(issue));
  if (!due) return NOT_NEEDED;
  const { id, effect: scope = '' } = due.spec;
  const end = (result: NodeResult): Promise<StepEnd> =>
    ports.records.endStep(issue, { type: 'merge-effect-ended', node: id, result }, job);
  if (due.approval?.used) return end(interrupted(id));
  const resolution = await chooseProvider(ports.config, { capability: 'effect', scope });
  if ('handoff' in resolution) return end(failure(resolution.handoff));
  const { record, stale } = await ports.records.apply(issue, { type: 'merge-effect-began', node: id }, job);
  const [graph, node] = [record.work.graph, dueEffect(record)];
  if (stale || !graph || !node) return NOT_NEEDED;
  return end(await act(ports, job, { record, graph, node, provider: resolution.chosen.name }));
}

async function act(ports: EffectPorts, job: Job, acting: Acting): Promise<NodeResult> {
  const { record, graph, node, provider } = acting;
  const { id, objective, effect: scope = '', afterMerge } = node.spec;
  const parents = await Promise.all(informants(graph, node).map((parent) => resultOf(ports, record, parent)));
  const { baseBranch, mergeSha } = receiptOf(record) ?? {};
  const inputs = [...parents.map(describeResult), ...(afterMerge ? [`Merged into ${baseBranch} as ${mergeSha}`] : [])];
  // The same after a new approval, so that the provider can tell a second try from a second effect.
  const idempotencyKey = `${issueId(record)}-${record.work.round}-${id}-${shortDigest(node.begun)}`;
  const input = { issue: issueName(record), node: id, objective, inputs, idempotencyKey };
  const since = new Date().toISOString();
  job.assertCurrent();
  const answer = await callWithReceipt(ports, record, provider, {
    capability: 'effect',
    scope,
    input,
    signal: job.signal,
  });
  if ('failure' in answer)
    return failure(`${oneLine(answer.failure, 200)}.${answer.mayHaveHappened ? ` ${unknownEffect(id)}` : ''}`);

  const seen = await readBack(ports, job, acting, { since, claim: answer.output.summary });
  if ('problem' in seen)
    return failure(`It could not be read back: ${oneLine(seen.problem, 200)}. ${unknownEffect(id)}`);
  const summary = ports.redactor.scrub(`${answer.output.summary} ${seen.note}`.trim());
  const report = node.attempt ?? 0;
  await saveResult(ports, record, report, { status: 'done', summary, question: '', feedback: [] });
  const reason = oneLine(`${provider}: ${summary}`, 500);
  return { outcome: 'passed', reason, report, digest: shortDigest(summary), proposals: [] };
}

/** Where the provider may also observe in that scope, its own word that it has acted is not enough. */
async function readBack(
  ports: EffectPorts,
  { signal }: Job,
  { record, node, provider }: Acting,
  { since, claim }: { since: string; claim: string },
): Promise<{ note: string } | { problem: string }> {
  const { objective, effect: scope = '' } = node.spec;
  if (!ports.config.providers.installed[provider]?.allow.observe?.includes(scope)) return { note: '' };
  const criteria = {
    success: `This has been done: ${objective}\nThe report was: ${claim}`,
    failure: 'It has not been done.',
  };
  const input = {
    issue: issueName(record),
    evidenceClass: 'effect',
    since,
    until: new Date().toISOString(),
    ...criteria,
  } as const;
  const answer = await callWithReceipt(ports, record, provider, { capability: 'observe', scope, input, signal });
  if ('failure' in answer) return { problem: answer.failure };
  const { result, events, note } = answer.output;
  if (result === 'success' && events > 0) return { note: `Read back: ${note}` };
  return { problem: ports.redactor.scrub(`${provider} does not see it. ${note}`.replace(/[.\s]+$/, '')) };
}
