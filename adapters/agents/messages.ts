import { z } from 'zod';
import type { AgentEvent } from './agent.ts';

const shellArguments = z.object({ command: z.string() });

/** A message's content, which is a string or a list of parts, as text. */
export const contentText = z
  .union([z.string(), z.array(z.object({ text: z.string().default('') }))])
  .default('')
  .transform((content) => (typeof content === 'string' ? content : content.map((part) => part.text).join('')));

/** Undefined for a type of record that the schema does not list. One that it lists must be valid. */
export function knownRecord<Option extends z.ZodObject<{ type: z.ZodLiteral<string> }>>(
  schema: z.ZodDiscriminatedUnion<readonly Option[]>,
  record: { type?: unknown },
): z.output<Option> | undefined {
  return schema.options.some(({ shape }) => shape.type.value === record.type) ? schema.parse(record) : undefined;
}

export function describeCall(tool: string, input: unknown, shellTool: string): AgentEvent {
  const command = tool === shellTool && shellArguments.safeParse(input).data?.command;
  return { type: 'command', text: command || `${tool} ${JSON.stringify(input)}` };
}
