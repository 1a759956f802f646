// Effects that wait for the merge. The run is over by then, so a provider performs each, with no session.

import { parseCommand } from '../commands.ts';
import { acknowledgeCommand, commentId, takeCommand } from '../issue/acknowledgements.ts';
import { type Context, type Handlers, on } from '../issue/handler.ts';
import type { IssueRecord } from '../issue/record.ts';
import type { Command } from '../messages.ts';
import { receiptOf } from '../pull/after-merge.ts';
import type { Receipt } from '../pull/receipt.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Comment, PullState } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { oneLine } from '../wording/text.ts';
import { approveNode } from './commands.ts';
import { conclude } from './ends.ts';
import { type GraphNode, isActing, isDoneForGood, type NodeResult, statesOf } from './state.ts';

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

export function effectsToApprove(record: IssueRecord): GraphNode[] {
  return soundMerge(record) ? unperformed(record).filter(({ approval }) => !approval) : [];
}

export function dueEffect(record: IssueRecord): GraphNode | undefined {
  const { graph } = record.work;
  const receipt = soundMerge(record);
  if (!graph || !receipt || receipt.mergeChecks.outcome === 'running') return undefined;
  const states = statesOf(graph);
  const nodes = unperformed(record);
  return nodes.find(isActing) ?? nodes.find(({ spec }) => states.get(spec.id) === 'queued');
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

export function noteMerge({ record, now }: Context, { closedAt }: PullState): void {
  const { graph, lastComment } = record.work;
  withdrawIfStopped(record);
  if (graph?.integrated) graph.merged = { at: closedAt ? Date.parse(closedAt) : now, lastComment };
}

/** Whoever stopped the run did not mean its effects to go on. */
function withdrawIfStopped({ run, work }: IssueRecord): void {
  if (run.state === 'stopped') withdraw(work.graph?.nodes ?? []);
}

export function withdraw(nodes: GraphNode[]): void {
  for (const node of nodes) if (node.spec.afterMerge && !node.approval?.used) delete node.approval;
}

/** The run takes no commands once it is merged, so those about its effects are read here. */
export function readEffectCommands(record: IssueRecord, comments: Comment[], commands: Command[]): void {
  const merged = record.work.graph?.merged;
  withdrawIfStopped(record);
  if (!merged) return;
  for (const comment of comments) {
    const { id, trusted, onPull, inReview } = comment;
    if (!trusted || onPull || inReview || id <= merged.lastComment) continue;
    merged.lastComment = id;
    if (!record.refusedCommands?.includes(commentId(comment))) obey(record, comment, merged);
  }
  for (const command of commands) {
    const { name, node, subject = '', by, at = '' } = command;
    if (name === 'stop') withdraw(addressed(record, node));
    const isApproval = name === 'approve' && Date.parse(at) > merged.at && addressed(record, subject).length > 0;
    if (isApproval && takeCommand(record, command)) approveNode(record.work, subject, by, Date.parse(at));
  }
  // Only an approval that is read after this can have been given with the failure in view.
  if (haveChecksFailed(record) && !merged.hasFailed) {
    merged.hasFailed = true;
    withdraw(unperformed(record));
  }
}

function addressed(record: IssueRecord, id: string | undefined): GraphNode[] {
  return unperformed(record).filter(({ spec }) => id === undefined || spec.id === id);
}

function obey(record: IssueRecord, comment: Comment, merged: { at: number }): void {
  const { by, at, body, bot } = comment;
  const command = parseCommand(body);
  if (command?.name !== 'approve' && command?.name !== 'stop') return;
  // An approval from before the merge may have been withdrawn since.
  if (command.name === 'approve' && Date.parse(at) + 1000 <= merged.at) return;
  const nodes = addressed(record, command.name === 'approve' ? command.subject : command.node);
  const [node] = nodes;
  if (!node) return;
  let refusal: string | undefined;
  if (command.name === 'stop') {
    withdraw(nodes);
    if (nodes.some(isActing)) refusal = 'An effect has begun already, and is let finish.';
  } else if (bot) refusal = `${by} is a bot, and only a person's approval counts.`;
  else refusal = approveNode(record.work, node.spec.id, by, Date.parse(at));
  acknowledgeCommand(record, comment, refusal);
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
  return needsYou('effect', `${merged}${doubt} The node "${spec.id}" ${what}${how}`, { name: 'end' });
}
