import { limitAsync, noop, withTimeout } from 'es-toolkit';
import { repeat } from '../activities/repeat.ts';
import { type Answers, readRequests, removeProcess, reportProcess, STAGES } from '../adapters/store/reloads.ts';
import { noteRunning, noteStopped, type RunningProcess } from '../adapters/store/running.ts';
import type { Store } from '../adapters/store/store.ts';
import type { Config } from '../config/control-schema.ts';
import { messageOf } from '../core/errors.ts';
import type { Reloader } from './reloader.ts';

const LOOK_EVERY_MS = 1000;
const RENEWALS_PER_LIFETIME = 4;
/** A store that hangs must hold up neither a start nor a stop. */
const WAIT_AT_MOST_MS = 2000;

export interface PresenceOptions extends Pick<RunningProcess, 'name' | 'file' | 'api'> {
  config: Config;
  store: Store;
  reloader: Reloader;
  warn(message: string): void;
}

/**
 * Shows that this process runs, in the store for `reload` and in `data_dir` for `doctor`, and carries out the reloads
 * that are asked for in the store. The function returned ends that.
 */
export async function startPresence(options: PresenceOptions): Promise<() => Promise<void>> {
  const { name, file, api, config, store, reloader, warn } = options;
  const lifetime = Math.max(config.recovery.host_timeout, RENEWALS_PER_LIFETIME * LOOK_EVERY_MS);
  const answers: Answers = {};
  let renewAt = 0;
  let isFailing = false;
  /** The requests that were there before this process read its file. */
  let outdated: string[] | undefined;

  const writeNote = limitAsync(
    () =>
      noteRunning(config.data_dir, { name, file, api, digests: reloader.digests, expiresAt: Date.now() + lifetime }),
    1,
  );
  reloader.follow(async () => writeNote);

  async function tick(): Promise<void> {
    const requests = await readRequests(store);
    outdated ??= Object.values(requests).flatMap(({ id, at }) => (at < performance.timeOrigin ? id : []));
    for (const stage of STAGES) {
      const request = requests[stage];
      if (!request || request.id === answers[stage]?.request || outdated.includes(request.id)) continue;
      answers[stage] = { request: request.id, outcome: await reloader.run(stage) };
      renewAt = 0;
    }
    if (Date.now() < renewAt) return;
    await Promise.all([reportProcess(store, name, answers, lifetime), writeNote()]);
    renewAt = Date.now() + lifetime / RENEWALS_PER_LIFETIME;
    isFailing = false;
  }

  function complain(message: string): void {
    if (!isFailing) warn(`"reload" and "doctor" may not find this process: ${message}`);
    isFailing = true;
  }

  const first = tick().catch((error: unknown) => complain(messageOf(error)));
  await withTimeout(() => first, WAIT_AT_MOST_MS).catch(noop);
  const stop = repeat(LOOK_EVERY_MS, () => first.then(tick), complain);
  const leave = (): Promise<unknown> =>
    Promise.allSettled([first, stop()]).then(() =>
      Promise.allSettled([noteStopped(config.data_dir, name), removeProcess(store, name)]),
    );
  return () => withTimeout(leave, WAIT_AT_MOST_MS).then(noop, noop);
}
