import { omit, pickBy, uniqBy } from 'es-toolkit';
import { sameName } from '../../core/names.ts';
import type { RepoOutage } from '../../core/repo-outage.ts';
import { documents } from './document-kinds.ts';
import { readDocument, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

/** One for each repository, whichever host found it. */
export async function readRepoOutages(store: Store, listed: string[]): Promise<RepoOutage[]> {
  const [reports = {}, refusals] = await Promise.all([readDocument(store, documents.repoOutages), readRefusals(store)]);
  const all = [
    ...Object.values(refusals).filter(({ repo }) => listed.some((name) => sameName(name, repo))),
    ...Object.values(reports).flatMap(({ expiresAt, outages }) => (expiresAt > Date.now() ? outages : [])),
  ];
  return uniqBy(all, ({ repo }) => repo.toLowerCase());
}

export async function reportOutages(store: Store, host: string, outages: RepoOutage[], forMs: number): Promise<void> {
  await updateDocument(store, documents.repoOutages, (reports = {}) => ({
    ...(pickBy(reports, ({ expiresAt }, name) => name !== host && expiresAt > Date.now()) as typeof reports),
    ...(outages.length > 0 && { [host]: { expiresAt: Date.now() + forMs, outages } }),
  }));
}

export async function readRefusals(store: Store): Promise<Record<string, RepoOutage>> {
  return (await readDocument(store, documents.repoRefusals)) ?? {};
}

export async function noteRefusal(store: Store, refusal: RepoOutage): Promise<void> {
  await updateDocument(store, documents.repoRefusals, (all) => ({ ...all, [refusal.repo]: refusal }));
}

export async function clearRefusal(store: Store, repo: string): Promise<void> {
  await updateDocument(store, documents.repoRefusals, (all = {}) => omit(all, [repo]));
}
