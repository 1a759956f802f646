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

/** The policy, given the entries of `.github/`. Undefined when there is none. */
export async function readPolicyAmong<Entry extends { path: string; size: number; isPlain: boolean }>(
  entries: Entry[],
  read: (entry: Entry) => Promise<string>,
): Promise<Parsed<Policy> | undefined> {
  // Taking a misnamed policy for none would publish without the checks that it asks for.
  const alike = entries.filter(({ path }) => /^\.github\/control\.ya?ml$/i.test(path));
  const file = alike.find(({ path }) => path === POLICY_PATH) ?? alike[0];
  if (!file) return undefined;
  if (!file.isPlain) return { problems: [`${file.path}: must be a plain file, not a link or a folder`] };
  if (file.size > MAX_POLICY_BYTES)
    return { problems: [`${file.path}: is larger than ${MAX_POLICY_BYTES / 1024} KiB`] };
  return parsePolicy(await read(file), file.path);
}
