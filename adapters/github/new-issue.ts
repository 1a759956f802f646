import { z } from 'zod';
import { sameName } from '../../core/names.ts';
import type { RepoApi } from './client.ts';
import { actor, loginOf } from './trust.ts';

const opened = z.object({ number: z.number(), html_url: z.string(), user: actor, body: z.string().nullish() });
const allOpened = z.array(opened);
export type OpenedIssue = z.output<typeof opened>;

export interface IssueDraft {
  title: string;
  body: string;
  labels?: string[];
}

export function openIssue(api: RepoApi, { title, body, labels = [] }: IssueDraft): Promise<OpenedIssue> {
  return api.write('POST', '/issues', { title, body, ...(labels.length > 0 && { labels }) }, opened);
}

/** The oldest Issue of Control's that ends with the marker. Anyone can copy a marker, so the author counts too. */
export async function findOpened(api: RepoApi, marker: string, since: string): Promise<OpenedIssue | undefined> {
  const [login, recent] = await Promise.all([
    api.login(),
    api.list('/issues', { state: 'all', since, sort: 'created', direction: 'asc' }, allOpened),
  ]);
  return recent.find(({ user, body }) => body?.trimEnd().endsWith(marker) && sameName(loginOf(user), login));
}
