import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import { noop } from 'es-toolkit';
import { RESTARTED } from '../../core/messages.ts';
import { withDeadline } from './signals.ts';

/**
 * The attempts that run on this host's own task queue. Each has its task token in a file, so that the worker which
 * follows a killed one can tell Temporal at once that they are dead. Where that fails, their heartbeat timeout does.
 */
export class HostAttempts {
  readonly #folder: string;
  readonly #heartbeats = new Set<{ beat(): void }>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async track<Result>(token: Uint8Array, heartbeat: { beat(): void }, attempt: () => Promise<Result>): Promise<Result> {
    const file = join(this.#folder, randomUUID());
    const written = writeFile(file, token).catch(noop);
    this.#heartbeats.add(heartbeat);
    try {
      return await attempt();
    } finally {
      this.#heartbeats.delete(heartbeat);
      await written.then(() => rm(file)).catch(noop);
    }
  }

  /** Each then learns whether it has been cancelled. */
  beatNow(): void {
    for (const heartbeat of this.#heartbeats) heartbeat.beat();
  }

  /** Call it before this worker takes any attempt. The lock on the host's folder shows that the last one is gone. */
  async failLeftOver(client: Client): Promise<void> {
    const failure = ApplicationFailure.create({
      type: RESTARTED,
      message: 'The worker was restarted.',
      nextRetryDelay: 1,
    });
    const fail = async (file: string): Promise<void> => {
      const token = await readFile(file);
      await withDeadline(client, () => client.activity.fail(token, failure)).catch(noop);
      await rm(file);
    };
    await Promise.allSettled((await readdir(this.#folder)).map((name) => fail(join(this.#folder, name))));
  }
}
