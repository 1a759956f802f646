// Effects that wait for the merge. The run is over by then, so a provider performs each, with no session.
import { parseCommand } from '../commands.ts';
import { acknowledgeCommand } from '../issue/acknowledgements.ts';
import { type Context, type Handlers, on } from '../issue/handler.ts';
import type { IssueRecord } from '../issue/record.ts';
import { receiptOf } from '../pull/after-merge.ts';
import type { Receipt } from '../pull/receipt.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Comment } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { oneLine } from '../wording/text.ts';
import { approveNode } from './commands.ts';
import { conclude } from './ends.ts';
import { findNode, type GraphNode, isDoneForGood, type NodeResult, statesOf } from './state.ts';

export type MergeEffectEvent =
  { type: 'merge-effect-began'; node: string } | { type: 'merge-effect-ended'; node: string; result: NodeResult };

function unperformed({ work: { graph } }: IssueRecord): GraphNode[] {
  return graph?.merged ? graph.nodes.filter((node) => node.spec.afterMerge && !isDoneForGood(node)) : [];
}

/** The receipt of a merge that is on the base branch, and that brought nothing back which was withdrawn. */
function soundMerge(record: IssueRecord): Receipt | undefined {
  const receipt = record.run.cause === 'merged' ? receiptOf(record) : undefined;
  return receipt?.onBase && !receipt.withdrawn ? receipt : undefined;
}

function haveChecksFailed(record: IssueRecord): boolean {
  return ['failed', 'unfinished', 'unreadable'].includes(receiptOf(record)?.mergeChecks.outcome ?? '');
}

export function dueEffect(record: IssueRecord): GraphNode | undefined {
  const { graph } = record.work;
  const receipt = soundMerge(record);
  if (!graph || !receipt || receipt.mergeChecks.outcome === 'running') return undefined;
  const states = statesOf(graph);
  return unperformed(record).find(({ spec }) => ['queued', 'running'].includes(states.get(spec.id) ?? ''));
}

function isDue(record: IssueRecord, { node }: { node: string }): GraphNode | false {
  const due = dueEffect(record);
  return due?.spec.id === node && due;
}

export const mergeEffectHandlers: Handlers<MergeEffectEvent> = {
  'merge-effect-began': on(
    (record, event) => !dueEffect(record)?.approval?.used && isDue(record, event),
    (node, _, { record }) => {
      if (node.approval) node.approval.used = true;
      node.begun ??= receiptOf(record)?.headSha;
      node.attempt = ++record.lastAttempt;
    },
  ),
  'merge-effect-ended': on(isDue, (node, { result }) => {
    if (result.outcome !== 'passed') delete node.approval;
    conclude(node, result);
  }),
};

export function noteMerge({ record }: Context): void {
  const { graph } = record.work;
  if (!graph?.integrated) return;
  graph.merged = true;
  // Whoever stopped the run did not mean its effects to go on. The merge itself closes the Issue.
  if (record.run.cause && record.run.cause !== 'closed') for (const node of unperformed(record)) delete node.approval;
}

export function readApprovals(record: IssueRecord, comments: Comment[]): void {
  const { work } = record;
  const isDoubtful = haveChecksFailed(record);
  for (const node of unperformed(record))
    if (isDoubtful && !node.approval?.used && !node.approval?.despiteChecks) delete node.approval;
  for (const comment of comments) {
    const { id, by, at, body, trusted, bot, onPull, inReview } = comment;
    const command = trusted && !onPull && !inReview && id > work.lastComment ? parseCommand(body) : undefined;
    const node = command?.name === 'approve' ? findNode(work, command.subject) : undefined;
    if (!node || !unperformed(record).includes(node)) continue;
    work.lastComment = id;
    const refusal = bot
      ? `${by} is a bot, and only a person's approval counts.`
      : approveNode(work, node.spec.id, by, Date.parse(at));
    if (!refusal && isDoubtful && node.approval) node.approval.despiteChecks = true;
    acknowledgeCommand(record, comment, refusal);
  }
}

export function performEffects({ record }: Facts<IssueRecord>): Decision | undefined {
  const receipt = soundMerge(record);
  const [next] = unperformed(record);
  if (!receipt || !next) return undefined;
  const merged = `Pull request ${receipt.pullRequest} was merged.`;
  if (receipt.mergeChecks.outcome === 'running') {
    const reason = `${merged} The node "${next.spec.id}" waits for the checks on the merge commit.`;
    return { step: { name: 'wait', polls: true }, phase: 'merging', reason };
  }
  const due = dueEffect(record);
  if (due) {
    const reason = `${merged} The node "${due.spec.id}" is acting outside the repository.`;
    return { step: { name: 'effect', sha: receipt.headSha }, phase: 'merging', reason };
  }
  const { spec, result } = next;
  const doubt = haveChecksFailed(record) ? ' The checks on the merge commit have not passed.' : '';
  const what = result ? `failed: ${oneLine(result.reason, 500)}` : 'waits for a person to approve its effect.';
  const approve = `/control approve ${spec.id}`;
  const how = what.includes(approve) ? '' : ` Comment ${approve} on the Issue to have it performed.`;
  return needsYou(`${merged}${doubt} The node "${spec.id}" ${what}${how}`, { name: 'end' });
}
