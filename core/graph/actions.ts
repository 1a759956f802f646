import type { Action } from '../issue/action.ts';
import { type IssueRecord, isActive } from '../issue/record.ts';
import type { Status } from '../messages.ts';
import { effectsToApprove } from './after-merge.ts';
import { addressedNode, mayRunAgain } from './commands.ts';
import { type GraphNode, statesOf } from './state.ts';

const UNDER_WAY = ['waiting', 'needs-approval', 'queued', 'running'];

export function nodeActions(record: IssueRecord, { need }: Status): Action[] {
  const { work } = record;
  if (!isActive(record)) return need === 'effect' ? effectsToApprove(record).map(approve) : [];

  return [...(work.graph ? statesOf(work.graph) : [])].flatMap(([id, state]) => {
    const node = addressedNode(work, id);
    if (typeof node === 'string') return [];
    const { kind, afterMerge } = node.spec;
    const awaitsApproval =
      kind === 'effect-owner' && !node.approval && (afterMerge || state === 'needs-approval' || state === 'failed');
    const offered: (Action | false | undefined)[] = [
      awaitsApproval && approve(node),
      !afterMerge && mayRunAgain(work, node) && { name: 'tell', node: id },
      (afterMerge ? node.approval : UNDER_WAY.includes(state)) && { name: 'stop', node: id },
    ];
    return offered.filter((action) => !!action);
  });
}

function approve({ spec: { id, objective, effect }, definedAt }: GraphNode): Action {
  const scope = effect ? ` (in the scope ${effect})` : '';
  return { name: 'approve', what: 'effect', subject: id, revision: definedAt, objective: objective + scope };
}
