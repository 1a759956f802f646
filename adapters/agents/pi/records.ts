import { z } from 'zod';
import { contentText, knownRecord } from '../messages.ts';

const message = z.object({
  role: z.string(),
  content: contentText,
  stopReason: z.string().optional(),
  errorMessage: z.string().optional(),
});

const known = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('response'),
    id: z.string().optional(),
    success: z.boolean(),
    error: z.string().optional(),
    data: z.unknown().optional(),
  }),
  z.object({ type: z.literal('extension_ui_request'), id: z.string(), method: z.string() }),
  z.object({ type: z.literal('message_end'), message }),
  z.object({ type: z.literal('tool_execution_start'), toolName: z.string(), args: z.unknown() }),
  z.object({
    type: z.literal('tool_execution_end'),
    toolName: z.string(),
    isError: z.boolean(),
    result: z.object({ content: contentText, details: z.unknown().optional() }),
  }),
  z.object({ type: z.literal('agent_start') }),
  z.object({ type: z.literal('agent_settled') }),
]);

export type PiRecord = z.infer<typeof known>;
export type PiMessage = z.infer<typeof message>;

/** Undefined for the kinds of record that say nothing about the turn. */
export function readRecord(record: { type?: unknown }): PiRecord | undefined {
  return knownRecord(known, record);
}
