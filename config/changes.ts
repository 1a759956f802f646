// What differs between two readings of control.yaml, and how much of that a running process can take.

import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { attempt, isPlainObject, partition, pickBy, union } from 'es-toolkit';
import { SetupError } from '../core/errors.ts';
import { type Config, contradictions } from './control-schema.ts';

/** Any other key needs a restart. */
const WHOLE_KEYS = [
  ...['repos', 'trusted_repos', 'submodule_repos', 'discovery', 'pull_requests', 'commits', 'retention'],
  ...['default_agent', 'agents', 'endpoints', 'profiles', 'roles', 'teams', 'providers'],
  ...['prices', 'budget', 'limits', 'registries'],
] as const satisfies (keyof Config)[];
const INNER_KEYS = ['github.trusted_bots', 'host.capacity', 'sandbox.allow_hosts', 'sandbox.effect_hosts'] as const;
export const RELOADED_KEYS: readonly string[] = [...WHOLE_KEYS, ...INNER_KEYS];

/** By key, down to the second level: `repos`, `budget.repairs`, `agents.pi`. They show a change, but no value. */
export type Digests = Record<string, string>;

export interface Changes {
  reloaded: string[];
  needRestart: string[];
}

export function digestsOf(config: Config): Digests {
  const settings = Object.entries(config).flatMap(([key, value]): [path: string, name: string, value: unknown][] =>
    isPlainObject(value)
      ? Object.entries(value).map(([name, inner]) => [`${key}.${name}`, name, inner])
      : [[key, key, value]],
  );
  const given = settings.filter(([, , value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([path, name, value]) => [path, hash('sha256', JSON.stringify({ [name]: value }, comparable))]),
  );
}

/** The order of keys is no change, and new contents in a named file, such as a rotated key, are one. */
function comparable(key: string, value: unknown): unknown {
  if (key.endsWith('_file') && typeof value === 'string') return [value, attempt(() => readFileSync(value, 'utf8'))[1]];
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function changesBetween(inForce: Digests, wanted: Digests): Changes {
  const changed = union(Object.keys(wanted), Object.keys(inForce)).filter((key) => inForce[key] !== wanted[key]);
  const [reloaded, needRestart] = partition(changed.sort(), isReloaded);
  return { reloaded, needRestart };
}

export function digestsAfterReload(inForce: Digests, wanted: Digests): Digests {
  const kept = pickBy(inForce, (_, key) => !isReloaded(key));
  return { ...kept, ...pickBy(wanted, (_, key) => isReloaded(key)) } as Digests;
}

/** The wanted settings, but with the old value of each key that needs a restart. Throws if those do not go together. */
export function configAfterReload(inForce: Config, wanted: Config): Config {
  const { allow_hosts, effect_hosts } = wanted.sandbox;
  const config: Config = {
    ...inForce,
    ...Object.fromEntries(WHOLE_KEYS.map((key) => [key, wanted[key]])),
    github: { ...inForce.github, trusted_bots: wanted.github.trusted_bots },
    host: { ...inForce.host, capacity: wanted.host.capacity },
    sandbox: { ...inForce.sandbox, allow_hosts, effect_hosts },
  };
  const problems = [...contradictions(config)].map(([path, problem]) => `${path.replaceAll('/', '.')}: ${problem}`);
  if (problems.length === 0) return config;
  const lead = 'The new settings do not go with the old values of the keys that need a restart, so restart Control:';
  throw new SetupError([lead, ...problems].join('\n'));
}

function isReloaded(key: string): boolean {
  return RELOADED_KEYS.some((reloaded) => `${key}.`.startsWith(`${reloaded}.`));
}
