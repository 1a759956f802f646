import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readWorkspaceState, removeWorkspace } from '../adapters/git/workspace.ts';
import { parseIssueId } from '../core/names.ts';
import { expire, isWorkspaceWanted } from '../core/record/retention.ts';
import { keys } from '../core/store-keys.ts';
import type { Services } from './services.ts';

/** Removes what has outlived its retention from this host and from the store. Records stay. */
export async function keepHouse(services: Services): Promise<void> {
  const { config, host, mirrors } = services;
  const idleSince = Date.now() - config.retention.workspaces;
  for (const name of await readdir(host.workspaces)) await tidyWorkspace(services, name, idleSince);
  await mirrors.removeIdle(idleSince, async (repoId) =>
    (await readdir(host.workspaces)).some((name) => name.startsWith(`issue-${repoId}-`)),
  );
  await tidyStore(services, Date.now() - config.retention.files);
}

async function tidyWorkspace({ host, records }: Services, name: string, idleSince: number): Promise<void> {
  const [id = '', round] = name.split('.');
  if (host.isBusy(id)) return;
  await host.exclusively(id, async () => {
    const folder = join(host.workspaces, name);
    const issue = parseIssueId(id);
    const [record, state, { mtimeMs }] = await Promise.all([
      issue && records.find(issue),
      readWorkspaceState(folder),
      stat(folder),
    ]);
    const workspace = state && { round: Number(round), fence: state.fence, host: host.name, idle: mtimeMs < idleSince };
    if (!record || !workspace || !isWorkspaceWanted(record, workspace)) await removeWorkspace(folder);
  });
}

async function tidyStore({ store, records }: Services, before: number): Promise<void> {
  for (const id of await store.folders(keys.issueFiles)) {
    const issue = parseIssueId(id);
    const record = issue && (await records.find(issue));
    if (!issue || (record?.run && !record.run.end)) continue;
    const files = await store.list(keys.files(issue));
    if (files.some(({ modifiedAt }) => modifiedAt >= before)) continue;
    // The record lets go of the files first, so that a new label never finds half of them.
    const expired = record && (await records.update(record, expire));
    if (expired?.run && !expired.run.end) continue;
    for (const { key } of files) await store.remove(key);
  }
  for (const { key } of await store.list(keys.days)) {
    if (key < keys.day(before)) await store.remove(key);
  }
}
