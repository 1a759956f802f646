import { z } from 'zod';
import { isTrigger, sameName } from '../core/names.ts';
import { EVENT_TYPES } from '../core/notify/events.ts';
import type { Labels } from '../core/settings.ts';
import { count, name, oneOf, section, text } from './fields.ts';

/** No repository's name ends in .git, so one that does was copied from a git remote. */
export const repoName = z
  .string({ error: 'expected OWNER/NAME' })
  .overwrite((name) => name.replace(/\.git$/i, ''))
  .regex(/^[\w.-]+\/[\w.-]+$/, 'expected OWNER/NAME');
export const envName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not its value');

/** Unlike a base URL, it keeps a trailing slash. `fetch` refuses a password in it. */
export const receiverUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
  .meta({ pattern: '^https?://' })
  .refine((url) => !URL.parse(url)?.username && !URL.parse(url)?.password, 'must not hold a user name or password');

const signing = { secret_env: envName.optional(), secret_file: text.optional() };

export const receiver = section({
  url: receiverUrl.optional(),
  url_env: envName.optional(),
  url_file: text.optional(),
  format: oneOf(['standard', 'slack']).default('standard'),
  ...signing,
  events: z.array(oneOf(EVENT_TYPES)).min(1, 'name an event, or leave the key out for all').optional(),
  repos: z.array(repoName).min(1, 'name a repository, or leave the key out for all').optional(),
  per_minute: count.default(60),
});

export const source = section({
  repo: repoName,
  ...signing,
  labels: z.array(text).default([]),
  start: z.boolean({ error: 'expected true or false' }).default(false),
  agent: name.optional(),
  per_minute: count.default(30),
});

export type ReceiverSettings = z.output<typeof receiver>;
export type SourceSettings = z.output<typeof source>;

interface Settings {
  repos: string[];
  agents: object;
  labels: Labels;
  notify: Record<string, ReceiverSettings>;
  sources: Record<string, SourceSettings>;
}

const ONE_SECRET = 'give one of secret_env and secret_file';

export function* integrationContradictions(config: Settings): Generator<[path: string, message: string]> {
  const given = (...values: unknown[]): number => values.filter((value) => value !== undefined).length;
  const isServed = (repo: string): boolean => config.repos.some((listed) => sameName(listed, repo));

  for (const [id, entry] of Object.entries(config.notify)) {
    const secrets = given(entry.secret_env, entry.secret_file);
    if (given(entry.url, entry.url_env, entry.url_file) !== 1) {
      yield [`notify/${id}`, 'give one of url, url_env and url_file'];
    }
    if (entry.format === 'standard' && secrets !== 1) yield [`notify/${id}`, `${ONE_SECRET}, to sign the events`];
    if (entry.format === 'slack' && secrets > 0) yield [`notify/${id}`, 'Slack takes no secret: its URL is one'];
    for (const repo of entry.repos ?? []) {
      if (!isServed(repo)) yield [`notify/${id}/repos`, `${repo} is not among repos`];
    }
  }

  for (const [id, entry] of Object.entries(config.sources)) {
    if (given(entry.secret_env, entry.secret_file) !== 1) yield [`sources/${id}`, ONE_SECRET];
    if (!isServed(entry.repo)) yield [`sources/${id}/repo`, `${entry.repo} is not among repos`];
    // Under a maintainer's token, such a label would pass for that person's approval.
    for (const label of entry.labels.filter((each) => isTrigger(each, config.labels))) {
      yield [`sources/${id}/labels`, `"${label}" starts a run; to allow that, set start: true instead`];
    }
    if (entry.agent && !Object.hasOwn(config.agents, entry.agent)) {
      yield [`sources/${id}/agent`, `expected one of ${Object.keys(config.agents).join(', ')}`];
    } else if (entry.agent && !entry.start) yield [`sources/${id}/agent`, 'has no use without start: true'];
  }
}
