import { z } from 'zod';
import { commands, count, name, named, oneOf, section, text } from './fields.ts';
import { roleSchema, teamSchema } from './graph.ts';
import { type Parsed, parseYaml } from './yaml-file.ts';

export const POLICY_PATH = '.github/control.yaml';
export const MAX_POLICY_BYTES = 64 * 1024;

export const policySchema = section({
  setup: commands.default([]),
  verify: commands.default([]),
  instructions: z.string().default(''),
  protected_paths: z.array(text).default([]),
  merge: oneOf(['manual', 'auto']).default('manual'),
  required_checks: z.array(text).default([]),
  ignored_checks: z.array(text).default([]),
  profile: name.optional(),
  route: section({
    labels: z.array(text).default(['material']),
    paths: z.array(text).default([]),
    max_files: count.default(20),
    max_lines: count.default(500),
  }).prefault({}),
  challenge: oneOf(['material', 'always', 'never']).default('material'),
  challenger: name.optional(),
  hooks: section({ task_completed: commands.default([]) }).prefault({}),
  roles: named(roleSchema).prefault({}),
  teams: named(teamSchema).prefault({}),
});

/** The repository's own settings. */
export type Policy = z.output<typeof policySchema>;

export function parsePolicy(source: string, path: string = POLICY_PATH): Parsed<Policy> {
  return parseYaml(path, source, policySchema);
}
