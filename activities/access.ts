import type { RepoApi } from '../adapters/github/client.ts';
import { hasStatus } from '../adapters/github/errors.ts';
import { type Repository, readRepository } from '../adapters/github/repository.ts';
import { noteRefusal, readRefusals } from '../adapters/store/repo-outages.ts';
import { outageReason } from '../core/repo-outage.ts';
import type { Gone } from '../core/snapshot.ts';
import type { Ports } from './ports.ts';

type AccessPorts = Ports<'config' | 'store' | 'redactor'>;
const NO_ACCESS = [401, 403, 404, 451];

/** For a poll. A repository that refuses Control is noted as an outage, which the next successful poll clears. */
export async function readUnlessWithdrawn(ports: AccessPorts, api: RepoApi): Promise<Repository | Gone> {
  const { store, config, redactor } = ports;
  const note = (reason: string): Promise<void> =>
    noteRefusal(store, { repo: api.name, reason, nextTryAt: Date.now() + config.discovery.every });
  try {
    const gone = await api.withdrawal();
    if (!gone) return await readRepository(api);
    await note(gone);
    return { gone };
  } catch (error) {
    if (hasStatus(error, ...NO_ACCESS)) await note(outageReason(api.name, redactor.scrub(error.message)));
    throw error;
  }
}

/** For an Issue. Asks GitHub about the App only when a poll or this read was refused. */
export async function unlessWithdrawn<Reading>(
  { config, store }: Ports<'config' | 'store'>,
  api: RepoApi,
  listedName: string,
  read: () => Promise<Reading>,
): Promise<Reading | Gone> {
  const isSuspect = config.github.app_id !== undefined && Object.hasOwn(await readRefusals(store), listedName);
  const known = isSuspect && (await api.withdrawal());
  if (known) return { gone: known };
  try {
    return await read();
  } catch (error) {
    const gone = hasStatus(error, ...NO_ACCESS) && (await api.withdrawal());
    if (gone) return { gone };
    throw error;
  }
}
