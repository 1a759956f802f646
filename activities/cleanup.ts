import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessMissing } from '../adapters/store/disk.ts';
import { readWorkspaceState, removeWorkspace } from '../adapters/workspaces/workspace.ts';
import { messageOf } from '../core/errors.ts';
import { type IssueRecord, isActive } from '../core/issue/record.ts';
import { isCheckpointOrphaned, isWorkspaceWanted, mayYetBeNamed } from '../core/issue/retention.ts';
import { parseRole } from '../core/issue/role.ts';
import { parseIssueId } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import type { Ports } from './ports.ts';

type FilePorts = Ports<'records' | 'store'>;
type CleanupPorts = FilePorts & Ports<'config' | 'host' | 'mirrors' | 'installs' | 'log'>;

/** Removes orphans, and what has outlived its retention, from the store and from this host. Records stay. */
export async function cleanUp(ports: CleanupPorts, signal: AbortSignal): Promise<void> {
  const { config, host, mirrors, store, log } = ports;
  const idleSince = Date.now() - config.retention.workspaces;
  const expiredBefore = Date.now() - config.retention.files;

  // One damaged entry must not stop the cleanup of the rest.
  async function each(names: string[], clean: (name: string) => Promise<void>): Promise<void> {
    for (const name of names) {
      if (signal.aborted) return;
      await clean(name).catch((error: unknown) => log.warn(`Cannot clean up ${name}: ${messageOf(error)}`));
    }
  }

  // The disk goes first: a full one may be what keeps the store from being written.
  await each(await readdir(host.workspaces), (name) => cleanWorkspace(ports, name, idleSince));
  await mirrors.removeIdle(idleSince, async (repoId) =>
    (await readdir(host.workspaces)).some((name) => name.startsWith(`issue-${repoId}-`)),
  );
  await ports.installs.trim(idleSince);
  await each(await store.folders(keys.issueFiles), (id) => cleanFiles(ports, id, expiredBefore));
  const oldDays = (await store.list(keys.days)).map(({ key }) => key).filter((key) => key < keys.day(expiredBefore));
  const others = [...(await store.list(keys.baseChecks)), ...(await store.list(keys.damagedFiles))];
  const oldOthers = others.filter(({ modifiedAt }) => modifiedAt < expiredBefore);
  await each([...oldDays.map(keys.copy), ...oldDays, ...oldOthers.map(({ key }) => key)], (key) => store.remove(key));
}

async function cleanWorkspace(ports: Ports<'host' | 'records'>, name: string, idleSince: number): Promise<void> {
  const { host, records } = ports;
  const [id = '', round, role] = name.split('.');
  if (host.isBusy(name)) return;
  await host.exclusively(name, async () => {
    const folder = join(host.workspaces, name);
    const issue = parseIssueId(id);
    const record = issue && (await records.find(issue));
    const state = record && (await readWorkspaceState(folder));
    const idle = ((await unlessMissing(stat(folder)))?.mtimeMs ?? 0) < idleSince;
    const kept = { round: Number(round), role: parseRole(role), host: host.name, idle };
    if (state && isWorkspaceWanted(record, { ...kept, attempt: state.attempt })) return;
    await removeWorkspace(folder);
  });
}

async function cleanFiles(ports: FilePorts, id: string, before: number): Promise<void> {
  const { store, records } = ports;
  const issue = parseIssueId(id);
  if (!issue) return;
  const record = await records.find(issue);
  if (record?.lastAttempt) await removeOrphanedCheckpoints(ports, record);
  if (record && isActive(record)) return;

  const files = await store.list(keys.files(issue));
  if (files.some(({ modifiedAt }) => modifiedAt >= before)) return;
  if (files.some(({ key, modifiedAt }) => mayYetBeNamed(record, key, Date.now() - modifiedAt))) return;
  // The record drops its references first, so that a new label never finds half of them.
  if (record && (await records.apply(record, { type: 'files-expired' })).stale) return;
  for (const { key } of files) await store.remove(key);
}

/** A worker that dies while it replaces a checkpoint leaves either the new one or the old one behind. */
async function removeOrphanedCheckpoints({ store, records }: FilePorts, known: IssueRecord): Promise<void> {
  const ids = await store.folders(keys.checkpoints(known));
  if (!ids.some((id) => isCheckpointOrphaned(known, id))) return;
  // Only a record that is newer than the listing knows of every attempt in it.
  const record = await records.load(known);
  for (const id of ids) if (isCheckpointOrphaned(record, id)) await store.remove(keys.checkpoint(record, id));
}
