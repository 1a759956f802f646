import type { Turn } from '../../adapters/agents/agent.ts';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import { spoken } from '../../core/wording/prompt.ts';
import { repeat, TICK_MS } from '../repeat.ts';
import { readSpoken } from '../stored-text.ts';
import type { AgentMemory } from './agent-memory.ts';
import { type Attempt, conversationOf } from './attempt.ts';
import { isWorthSaving, saveCheckpoint } from './checkpoints.ts';
import type { TurnServices } from './set-up.ts';
import type { Spending } from './spending.ts';
import type { Supervisor } from './supervisor.ts';

export interface Tracking {
  services: TurnServices;
  spending: Spending;
  supervisor: Supervisor;
  memory: AgentMemory;
  /** The ids of the messages that have reached the conversation. */
  seen: Set<string>;
}

/** Starts the background tasks of a turn. Each has its own loop, so that a slow store cannot hold up the clock. */
export function startTurnLoops(
  attempt: Attempt,
  turn: Turn,
  state: WorkspaceState,
  { spending, supervisor, memory, seen }: Tracking,
): (() => Promise<void>)[] {
  const { ports, transcript, warn } = attempt;
  const offered = new Set(seen);

  async function steer(): Promise<void> {
    for (const message of conversationOf(attempt).messages.filter(({ id, wakes }) => wakes && !offered.has(id))) {
      const read = await readSpoken(ports, attempt.watch.record, message);
      offered.add(message.id);
      void turn.steer(spoken(read), read.images).then((arrived) => arrived && seen.add(message.id));
    }
  }

  async function checkpoint(): Promise<void> {
    if (isWorthSaving(attempt, spending.tokens)) await saveCheckpoint(attempt, state);
  }

  return [
    repeat(TICK_MS, async () => supervisor.checkClock(), warn),
    repeat(TICK_MS, () => spending.saveIfDue(), warn),
    repeat(TICK_MS, () => memory.save(), warn),
    repeat(TICK_MS, () => transcript.flush().then(steer), warn),
    repeat(ports.config.recovery.checkpoint_every, checkpoint, warn),
  ];
}
