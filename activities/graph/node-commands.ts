// What a running node can ask of Control: to pass a message to the coordinator, and to share and read notes.

import { shortDigest } from '../../adapters/digest.ts';
import type { CommandAnswer } from '../../adapters/gateway/commands.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { MAX_MESSAGES, MAX_NOTES, MAX_SAID } from '../../core/graph/limits.ts';
import { describeNotes, NODE_COMMANDS, nodeMessage } from '../../core/wording/node-prompt.ts';
import { wake } from '../ports.ts';
import type { Attempt } from '../session/attempt.ts';
import { nodeOf } from './start-node.ts';

export async function answerNode(attempt: Attempt, name: string, given: string): Promise<CommandAnswer> {
  await attempt.watch.refresh();
  if (name === 'notes') return { done: describeNotes(nodeOf(attempt).graph) || 'There are no notes.' };
  if (name !== 'note' && name !== 'tell') return { refused: NODE_COMMANDS };
  const text = attempt.ports.redactor.scrub(given.trim());
  if (!text || text.length > MAX_SAID) return { refused: `Give a text of 1 to ${MAX_SAID} characters.` };
  return name === 'note' ? shareNote(attempt, text) : tellCoordinator(attempt, text);
}

async function shareNote({ ports, watch, id }: Attempt, text: string): Promise<CommandAnswer> {
  const { stale } = await ports.records.apply(watch.record, { type: 'note-shared', attempt: id, text });
  return stale ? { refused: `A node may share ${MAX_NOTES} notes. Put this in your result.` } : { done: 'Shared.' };
}

async function tellCoordinator(attempt: Attempt, text: string): Promise<CommandAnswer> {
  const { ports, watch, id } = attempt;
  const { graph, node } = nodeOf(attempt);
  if (graph.integrated) return { refused: 'The coordinator will read your result. Put this there.' };
  const refused = `A node may send ${MAX_MESSAGES} messages. Put this in your result.`;
  // The same again after a crash is the same message.
  const message = `from-node-${shortDigest([node.spec.id, text])}`;
  const isSent = watch.record.work.messages.some((each) => each.id === message);
  if (!isSent && (node.sent ?? 0) >= MAX_MESSAGES) return { refused };
  await saveMessage(ports.store, watch.record, message, nodeMessage(node.spec.id, text));
  const { stale } = await ports.records.apply(watch.record, { type: 'coordinator-told', attempt: id, message });
  if (stale) return { refused };
  await wake(ports, watch.record, 'message from a node');
  return { done: 'Sent. Go on with your work, and do not wait: any answer comes as a message.' };
}
