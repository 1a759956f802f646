import { z } from 'zod';
import { isTrigger, sameName } from '../core/names.ts';
import { EVENT_TYPES } from '../core/notify/events.ts';
import type { Labels } from '../core/settings.ts';
import {
  type Contradictions,
  count,
  envName,
  exactUrl,
  expectedKeyOf,
  name,
  oneOf,
  repoName,
  section,
  someRepos,
  text,
} from './fields.ts';

const signing = { secret_env: envName.optional(), secret_file: text.optional() };

export const receiver = section({
  url: exactUrl.optional(),
  url_env: envName.optional(),
  url_file: text.optional(),
  format: oneOf(['standard', 'slack']).default('standard'),
  ...signing,
  events: z.array(oneOf(EVENT_TYPES)).min(1, 'name an event, or leave the key out for all').optional(),
  repos: someRepos.optional(),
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

export function* integrationContradictions(config: Settings): Contradictions {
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
      yield [`sources/${id}/agent`, expectedKeyOf(config.agents)];
    } else if (entry.agent && !entry.start) yield [`sources/${id}/agent`, 'has no use without start: true'];
  }
}
