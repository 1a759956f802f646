import { z } from 'zod';
import type { CapabilityName, Outputs } from '../core/providers/inventory.ts';
import { text } from './fields.ts';

const MAX_FINDINGS = 50;

const finding = z.object({
  title: text.max(300),
  evidence: text.max(4000),
  path: text.max(500).optional(),
  line: z.int().min(1).optional(),
});

/** What a provider must answer. */
export const OUTPUT_SCHEMAS: { [Name in CapabilityName]: z.ZodType<Outputs[Name]> } = {
  review: z.object({ summary: text.max(4000), findings: z.array(finding).max(MAX_FINDINGS) }),
  observe: z.object({ result: z.enum(['success', 'failure']), events: z.int().min(0), note: z.string().max(4000) }),
  effect: z.object({ summary: text.max(4000) }),
};
