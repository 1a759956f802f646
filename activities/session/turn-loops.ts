import { limitAsync } from 'es-toolkit';
import type { Turn } from '../../adapters/agents/agent.ts';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import { isKept } from '../../core/issue/conversation.ts';
import { roleId } from '../../core/issue/role.ts';
import { SHOW_SPEND_EVERY_MS } from '../../core/step.ts';
import { keys } from '../../core/store-keys.ts';
import { spoken } from '../../core/wording/prompt.ts';
import { wake } from '../ports.ts';
import { repeat, TICK_MS } from '../repeat.ts';
import { readSpoken } from '../stored-text.ts';
import type { AgentMemory } from './agent-memory.ts';
import { type Attempt, conversationOf } from './attempt.ts';
import { isWorthSaving, saveCheckpoint } from './checkpoints.ts';
import type { TurnServices } from './set-up.ts';
import type { Spending } from './spending.ts';
import type { Supervisor } from './supervisor.ts';

const DIFF_WANTED_EVERY_MS = 1000;

export interface Tracking {
  services: TurnServices;
  spending: Spending;
  supervisor: Supervisor;
  memory: AgentMemory;
  /** The ids of the messages that have reached the conversation. */
  seen: Set<string>;
  /** Those of them that the agent is known to have. */
  delivered: Set<string>;
}

/** Starts the background tasks of a turn. Each has its own loop, so that a slow store cannot hold up the clock. */
export function startTurnLoops(
  attempt: Attempt,
  turn: Turn,
  state: WorkspaceState,
  { spending, supervisor, memory, seen, delivered }: Tracking,
): (() => Promise<void>)[] {
  const { ports, transcript, warn } = attempt;
  const offered = new Set(seen);
  const node = roleId(attempt.id.role);

  async function steer(): Promise<void> {
    for (const message of conversationOf(attempt).messages.filter(({ id, wakes }) => wakes && !offered.has(id))) {
      const read = await readSpoken(ports, attempt.watch.record, message);
      offered.add(message.id);
      void turn
        .steer(spoken(read), read.images)
        .then((arrived) => arrived && seen.add(message.id) && delivered.add(message.id));
    }
  }
  async function noteDelivered(): Promise<void> {
    const { messages } = conversationOf(attempt);
    const ids = messages
      .filter((message) => isKept({ ...message, node }) && delivered.has(message.id))
      .map(({ id }) => id);
    if (ids.length === 0) return;
    await ports.records.apply(attempt.watch.record, { type: 'messages-delivered', attempt: attempt.id, ids });
    for (const id of ids) delivered.delete(id);
    await wake(ports, attempt.watch.record, 'message delivered');
  }

  let shownTokens = 0;
  async function showSpend(): Promise<void> {
    const { tokens } = spending;
    if (tokens !== shownTokens) await wake(ports, attempt.watch.record, 'tokens spent');
    shownTokens = tokens;
  }

  const checkpoint = limitAsync(async () => {
    if (isWorthSaving(attempt, spending.tokens)) await saveCheckpoint(attempt, state);
  }, 1);
  async function showDiff(): Promise<void> {
    const key = keys.diffWanted(attempt.watch.record, node);
    if ((await ports.store.read(key)) !== undefined) await checkpoint().finally(() => ports.store.remove(key));
  }

  return [
    repeat(TICK_MS, async () => supervisor.checkClock(), warn),
    repeat(TICK_MS, () => spending.saveIfDue(), warn),
    repeat(TICK_MS, () => memory.save(), warn),
    repeat(TICK_MS, () => transcript.flush().then(steer), warn),
    repeat(TICK_MS, noteDelivered, warn),
    repeat(SHOW_SPEND_EVERY_MS, showSpend, warn),
    repeat(DIFF_WANTED_EVERY_MS, showDiff, warn),
    repeat(ports.config.recovery.checkpoint_every, checkpoint, warn),
  ];
}
