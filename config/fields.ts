import { z } from 'zod';
import { oddCharacterIn } from './yaml-mistakes.ts';

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const DURATION_HELP = 'expected a duration such as 500ms, 30s, 10m, 2h or 7d';
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;

const durationText = z.string({ error: DURATION_HELP }).meta({ pattern: DURATION.source });

const withoutSeparator = (text: string): boolean => !/^[1-9]\d{0,2}\.\d{3} ?(ms|s|m|h|d)$/i.test(text.trim());

function inMilliseconds(written: z.ZodString) {
  return written
    .refine(withoutSeparator, 'write it with no separator for thousands, or with fewer decimals')
    .transform((text, context) => {
      const [, amount, unit] = DURATION.exec(text.trim().toLowerCase()) ?? [];
      if (unit) return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
      context.addIssue({ code: 'custom', message: DURATION_HELP });
      return z.NEVER;
    })
    .pipe(z.number().min(1, 'must be longer than zero'));
}

/** Six months of retention must not become six minutes. */
export const duration = inMilliseconds(
  durationText.refine(
    (text) => !text.trim().endsWith('M'),
    'there is no unit for months; write days as 180d, or minutes as 10m',
  ),
);

const LONGEST_TIMER_MS = 24 * UNIT_MS.d;

/** A duration that is handed to a timer, which in Node fires at once when set beyond about 24 days. */
export const timerDuration = inMilliseconds(durationText).pipe(z.number().max(LONGEST_TIMER_MS, 'must be 24d or less'));

export const count = z.int({ error: 'expected a whole number' }).min(1, 'must be at least 1');
export const port = count.max(65_535, 'must be at most 65535');
export const text = z.string().trim().min(1, 'must not be empty');

const anyHttpUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
  .meta({ pattern: '^https?://' });
/** A base URL, which loses its trailing slash. */
export const httpUrl = anyHttpUrl.transform((url) => url.replace(/\/+$/, ''));
/** A URL that is called as it is written. `fetch` refuses a password in it. */
export const exactUrl = anyHttpUrl.refine(
  (url) => !URL.parse(url)?.username && !URL.parse(url)?.password,
  'must not hold a user name or password',
);

/** No repository's name ends in .git, so one that does was copied from a git remote. */
export const repoName = z
  .string({ error: 'expected OWNER/NAME' })
  .overwrite((name) => name.replace(/\.git$/i, ''))
  .regex(/^[\w.-]+\/[\w.-]+$/, 'expected OWNER/NAME');
export const someRepos = z.array(repoName).min(1, 'name a repository, or leave the key out for all');
export const envName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not its value');

export const command = z.string({ error: 'expected a command as text; put quotes around it' }).trim().min(1);
export const commands = z.array(command, { error: 'expected a list of commands, such as [npm test]' }).max(20);

/** A pattern that matched less than was meant would skip a check or protect nothing, so the usual mistakes are refused. */
export const pathPattern = text
  .refine((pattern) => !pattern.startsWith('!'), 'a pattern cannot be negated; list what it should match')
  .refine((pattern) => !/\\([\p{L}\p{N}_*.-]|$)/u.test(pattern), 'write folders with /, not \\')
  .refine(
    (pattern) => !/\p{Cc}/u.test(pattern),
    'holds a line break or a \\ escape; write one pattern, and its folders with /',
  )
  .refine((pattern) => !/^[“”‘’"'`]|[“”‘’"`]$/.test(pattern), 'use straight quotes, and one pair of them')
  .refine(
    (pattern) => !/,\s/.test(pattern) && !/[,;，、]/.test(pattern.replace(/\{([^{}]|\{[^{}]*\})*\}/g, '')),
    'give each pattern an entry of its own',
  )
  .refine((pattern) => !/(^|\/)\.\.(\/|$)|.\/\//.test(pattern), "write it from the repository's root, with no .. or //")
  .refine((pattern) => !/^(~|[A-Za-z]:|\$[A-Z_]+|\$\{\w+\})\//.test(pattern), "write it from the repository's root")
  .refine((pattern) => !/^\^|[*+]\$$/.test(pattern), 'write a pattern such as db/**, not a regular expression')
  .refine((pattern) => !/\*\*[^/,}]|[^/,{]\*\*/.test(pattern), '** stands for whole folders, as in api/**/*.ts')
  .refine((pattern) => !oddCharacterIn(pattern), { error: ({ input }) => oddCharacterIn(String(input)) });
export const pathPatterns = z.array(pathPattern, { error: "expected a list of path patterns, such as ['api/**']" });

export const allowedHost = z
  .string()
  .toLowerCase()
  .regex(/^([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?$/, 'expected HOST or HOST:PORT, with no scheme, path or wildcard');

export const name = z
  .string()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9._-]*$/, 'a name has only letters, digits, ".", "_" and "-"');

export function oneOf<const Values extends readonly [string, ...string[]]>(values: Values) {
  const error = `expected one of ${values.join(', ')}`;
  return z.string({ error }).toLowerCase().meta({ enum: values }).pipe(z.enum(values, { error }));
}

/** Lower-cases a mapping's keys. A key with no value, as left by commenting out its lines, counts as absent. */
function foldKeys(value: unknown, context: z.RefinementCtx): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const folded = new Map<string, unknown>();
  for (const [key, entry] of Object.entries(value)) {
    const lower = key.toLowerCase();
    if (folded.has(lower)) context.addIssue({ code: 'custom', path: [key], message: 'is given twice' });
    folded.set(lower, entry ?? undefined);
  }
  return Object.fromEntries(folded);
}

/** A mapping with fixed keys, in any letter case. Unknown keys are refused. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = `unknown key; the keys here are ${Object.keys(shape).join(', ')}`;
  const error = (issue: { code?: string }): string | undefined =>
    issue.code === 'unrecognized_keys' ? known : undefined;
  return z.preprocess(foldKeys, z.strictObject(shape, { error }));
}

/** A mapping whose keys are names that the user chose, in any letter case. */
export function named<Entry extends z.ZodType>(entry: Entry) {
  return z.preprocess(foldKeys, z.record(name, entry));
}

/** Settings that are each valid but do not go together. A path has a slash between its keys. */
export type Contradictions = Generator<[path: string, message: string]>;

export function addIssues(context: z.RefinementCtx, found: Contradictions): void {
  for (const [path, message] of found) context.addIssue({ code: 'custom', path: path.split('/'), message });
}

export function expectedKeyOf(entries: object): string {
  return `expected one of ${Object.keys(entries).join(', ')}`;
}
