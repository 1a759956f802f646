import { z } from 'zod';
import type { AgentEvent } from '../agent.ts';

/** Kinds of item that are not listed here read as undefined. */
const item = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('userMessage'), content: z.array(z.object({ text: z.string().default('') })) }),
    z.object({
      type: z.literal('agentMessage'),
      text: z.string(),
      phase: z.string().nullish(),
      delivery: z.string().nullish(),
    }),
    z.object({
      type: z.literal('commandExecution'),
      command: z.string(),
      aggregatedOutput: z.string().nullish(),
      exitCode: z.number().nullish(),
    }),
    z.object({ type: z.literal('fileChange'), changes: z.array(z.object({ path: z.string(), diff: z.string() })) }),
  ])
  .optional()
  .catch(undefined);

export type Item = NonNullable<z.infer<typeof item>>;

export const itemNotification = z.object({ threadId: z.string(), turnId: z.string(), item });

export const turnNotification = z.object({
  threadId: z.string(),
  turn: z.object({ status: z.string(), error: z.object({ message: z.string() }).nullish() }),
});

export function eventAtStart(item: Item): AgentEvent | undefined {
  if (item.type === 'commandExecution') return { type: 'command', text: item.command };
  if (item.type !== 'fileChange') return undefined;
  return { type: 'command', text: `apply_patch ${item.changes.map(({ path }) => path).join(' ')}` };
}

export function eventAtEnd(item: Item): AgentEvent | undefined {
  if (item.type === 'agentMessage') return { type: 'message', text: item.text };
  if (item.type === 'fileChange') return { type: 'output', text: item.changes.map(({ diff }) => diff).join('\n') };
  if (item.type !== 'commandExecution') return undefined;
  return { type: 'output', text: item.aggregatedOutput ?? '', exitCode: item.exitCode ?? undefined };
}
