import { addMessage, needsSession } from '../issue/conversation.ts';
import type { Unfinished } from '../issue/events.ts';
import type { Context } from '../issue/handler.ts';
import { closeSession, retryAfterFailure } from '../issue/sessions.ts';
import { plural } from '../wording/text.ts';
import { blockerOfNextSession } from './sessions.ts';
import type { GraphNode, NodeResult } from './state.ts';

export type NodeEnd =
  | { kind: 'reported'; result: NodeResult }
  /** `note` is the id of a message that says what to mend. Without another chance, `result` stands. */
  | { kind: 'strayed' | 'sent-back'; note: string; result: NodeResult }
  | Unfinished;

export function failure(reason: string): NodeResult {
  return { outcome: 'failed', reason, digest: '', proposals: [] };
}

/** Closes a node's session. `seen` names the messages that reached its conversation. */
export function endNodeSession(context: Context, node: GraphNode, end: NodeEnd, seen: string[]): void {
  const { record, settings } = context;
  const { work } = record;
  if ('blocker' in end) work.blocker = end.blocker;
  if (end.kind === 'unstarted') return;
  delete node.session;
  const isEffect = node.spec.kind === 'effect-owner';
  if (isEffect && !(end.kind === 'reported' && end.result.outcome === 'passed')) delete node.approval;

  if (isEffect && (end.kind === 'failed' || end.kind === 'halted')) interruptEffect(node);
  else if (end.kind === 'failed') {
    const isUnpaid = work.graph && blockerOfNextSession(record, work.graph, settings);
    const givenUp = retryAfterFailure(context, node, end);
    if (givenUp) conclude(node, failure(`It failed in ${plural(node.failures, 'session')}: ${end.reason}`));
    else if (isUnpaid) delete node.session;
  } else if ('result' in end) {
    closeSession(node, seen);
    if (end.kind === 'strayed') node.strays += 1;
    const hasChance = end.kind === 'strayed' ? node.strays === 1 : node.repairs < settings.budget.repairs;
    if (end.kind !== 'reported' && hasChance && !isEffect) sendBack(node, end.note, end.kind === 'sent-back');
    // A message that came too late for the turn gets a session of its own.
    else if (isEffect || !needsSession(node)) conclude(node, end.result);
  }
}

export function unknownEffect(id: string): string {
  return `Its effect may or may not have happened, outside the repository. Check, and comment /control approve ${id} to have it tried again.`;
}

export function interrupted(id: string): NodeResult {
  return failure(`It was interrupted. ${unknownEffect(id)}`);
}

/** Nobody knows whether the effect happened, so only a person may ask for it again. */
export function interruptEffect(node: GraphNode): void {
  delete node.approval;
  conclude(node, interrupted(node.spec.id));
}

export function sendBack(node: GraphNode, note: string, isRepair = true): void {
  if (isRepair) node.repairs += 1;
  addMessage(node, { id: note, kind: 'note', by: 'Control', wakes: true });
}

/** What it has not read by now stays for its next session, and does not start one. */
export function conclude(node: GraphNode, result: NodeResult): void {
  node.result = result;
  if (result.outcome === 'passed') delete node.begun;
  delete node.session;
  for (const message of node.messages) if (!message.seen) message.wakes = false;
}
