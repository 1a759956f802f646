import { omit, pickBy, uniqBy } from 'es-toolkit';
import { sameName } from '../../core/names.ts';
import type { RepoOutage } from '../../core/repo-outage.ts';
import { keys } from '../../core/store-keys.ts';
import { readJson, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

/** What each host sees. A report expires, as its worker may have died. */
type HostReports = Record<string, { expiresAt: number; outages: RepoOutage[] }>;

/** By the name in control.yaml: the repositories that refused their last sweep. */
type Refusals = Record<string, RepoOutage>;

/** One for each repository, whichever host found it. */
export async function readRepoOutages(store: Store, listed: string[]): Promise<RepoOutage[]> {
  const [reports = {}, refusals] = await Promise.all([
    readJson<HostReports>(store, keys.repoOutages),
    readRefusals(store),
  ]);
  const all = [
    ...Object.values(refusals).filter(({ repo }) => listed.some((name) => sameName(name, repo))),
    ...Object.values(reports).flatMap(({ expiresAt, outages }) => (expiresAt > Date.now() ? outages : [])),
  ];
  return uniqBy(all, ({ repo }) => repo.toLowerCase());
}

export async function reportOutages(store: Store, host: string, outages: RepoOutage[], forMs: number): Promise<void> {
  await updateDocument<HostReports>(store, keys.repoOutages, (reports = {}) => ({
    ...(pickBy(reports, ({ expiresAt }, name) => name !== host && expiresAt > Date.now()) as HostReports),
    ...(outages.length > 0 && { [host]: { expiresAt: Date.now() + forMs, outages } }),
  }));
}

export async function readRefusals(store: Store): Promise<Refusals> {
  return (await readJson<Refusals>(store, keys.repoRefusals)) ?? {};
}

export async function noteRefusal(store: Store, refusal: RepoOutage): Promise<void> {
  await updateDocument<Refusals>(store, keys.repoRefusals, (all) => ({ ...all, [refusal.repo]: refusal }));
}

export async function clearRefusal(store: Store, repo: string): Promise<void> {
  await updateDocument<Refusals>(store, keys.repoRefusals, (all = {}) => omit(all, [repo]));
}
