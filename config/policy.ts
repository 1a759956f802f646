import { z } from 'zod';
import { command, commands, count, name, named, oneOf, pathPatterns, section, text, timerDuration } from './fields.ts';
import { presets } from './graph.ts';
import { type Parsed, parseYaml } from './yaml-file.ts';

export const POLICY_PATH = '.github/control.yaml';
export const MAX_POLICY_BYTES = 64 * 1024;

const MAX_SERVICES = 10;

const somePatterns = pathPatterns.min(1, 'must not be empty');
const service = section({ run: command, ready: command.optional(), timeout: timerDuration.prefault('2m') });
const verifyEntry = z.union([command, section({ run: command, paths: somePatterns.optional() })]);

export const policySchema = section({
  install: commands.default([]),
  install_inputs: somePatterns.optional(),
  setup: commands.default([]),
  services: named(service)
    .refine((all) => Object.keys(all).length <= MAX_SERVICES, `may have at most ${MAX_SERVICES} entries`)
    .prefault({}),
  verify: z.array(verifyEntry, { error: 'expected a list of commands, such as [npm test]' }).max(20).default([]),
  test_paths: pathPatterns.default([]),
  submodules: z.boolean({ error: 'expected true or false' }).default(true),
  instructions: z.string().default(''),
  protected_paths: pathPatterns.default([]),
  merge: oneOf(['manual', 'auto']).default('manual'),
  outsider_ci: oneOf(['ask', 'run']).default('ask'),
  base_branches: z.array(text, { error: 'expected a list of branches, such as [release/*]' }).max(100).default([]),
  sign_off: z.boolean({ error: 'expected true or false' }).default(false),
  plan: oneOf(['never', 'material', 'always']).default('never'),
  feedback: oneOf(['all', 'addressed']).default('all'),
  required_checks: z.array(text).default([]),
  ignored_checks: z.array(text).default([]),
  profile: name.optional(),
  route: section({
    labels: z.array(text).default(['material']),
    paths: pathPatterns.default([]),
    max_files: count.default(20),
    max_lines: count.default(500),
  }).prefault({}),
  challenge: oneOf(['material', 'always', 'never']).default('material'),
  challenger: name.optional(),
  hooks: section({ task_completed: commands.default([]) }).prefault({}),
  ...presets,
});

/** The repository's own settings. */
export type Policy = z.output<typeof policySchema>;

export function commandOf(entry: Policy['verify'][number]): string {
  return typeof entry === 'string' ? entry : entry.run;
}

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
