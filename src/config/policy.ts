import { z } from 'zod';
import { oneOf, section, text } from './fields.ts';
import { type Parsed, parseYaml } from './yaml-file.ts';

export const POLICY_PATH = '.github/control.yaml';
export const MAX_POLICY_BYTES = 64 * 1024;

const command = z.string({ error: 'expected a command as text; put quotes around it' }).trim().min(1);
const commands = z.array(command, { error: 'expected a list of commands, such as [npm test]' }).max(20).default([]);

export const policySchema = section({
  setup: commands,
  verify: commands,
  instructions: z.string().default(''),
  protected_paths: z.array(text).default([]),
  merge: oneOf(['manual', 'auto']).default('manual'),
  required_checks: z.array(text).default([]),
  ignored_checks: z.array(text).default([]),
});

/** The repository's own settings. */
export type Policy = z.output<typeof policySchema>;

export function parsePolicy(source: string, path: string = POLICY_PATH): Parsed<Policy> {
  return parseYaml(path, source, policySchema);
}
