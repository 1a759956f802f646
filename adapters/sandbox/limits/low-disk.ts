import { maxBy, sumBy } from 'es-toolkit';
import { type LimitMet, MB } from '../../../core/limits.ts';

/** Whoever wrote the last of this much before the disk ran low is the one that fills it. */
const RECENT_BYTES = 256 * MB;
/** Less is no reason to end a sandbox, however low the disk is. */
const NEGLIGIBLE_BYTES = 8 * MB;

export interface Writer {
  workspace: string;
  startedAt: number;
  /** In bytes. */
  writtenSince(time: number): Promise<number>;
  stop(met: LimitMet): void;
}

/** The sandboxes that write to one disk. When it runs low, this ends the one that is filling it. */
export class LowDisk {
  readonly #minFreeMb: number;
  readonly #writers = new Set<Writer>();
  #alarm: number;
  /** When the disk began to lose those recent bytes, and what was free then. */
  #before = { at: 0, free: 0 };
  #searching: Promise<void> | undefined;

  constructor(minFreeMb: number) {
    this.#minFreeMb = minFreeMb;
    this.#alarm = minFreeMb * MB;
  }

  add(writer: Writer, free: number): void {
    if (this.#writers.size === 0) {
      this.#before = { at: writer.startedAt, free };
      this.#alarm = free < this.#minFreeMb * MB ? nextAlarm(free) : this.#minFreeMb * MB;
    }
    this.#writers.add(writer);
  }

  remove(writer: Writer): void {
    this.#writers.delete(writer);
  }

  /** Returns how much can be written before the disk is low. */
  async check(free: number): Promise<number> {
    if (free >= this.#minFreeMb * MB) this.#alarm = this.#minFreeMb * MB;
    if (free >= this.#alarm + RECENT_BYTES || free > this.#before.free) this.#before = { at: Date.now(), free };
    if (free < this.#alarm) {
      this.#searching ??= this.#stopOffender(free).finally(() => {
        this.#searching = undefined;
      });
      await this.#searching;
    }
    return free - this.#alarm;
  }

  async #stopOffender(free: number): Promise<void> {
    const before = this.#before;
    const found = await Promise.all(
      [...this.#writers].map(async (writer) => ({
        workspace: writer.workspace,
        written: await writer.writtenSince(Math.max(before.at, writer.startedAt)),
      })),
    );
    const largest = maxBy(found, ({ written }) => written);
    // Something else on the host may be filling the disk.
    const isTheirs = sumBy(found, ({ written }) => written) >= (before.free - free) / 4;
    const offender = isTheirs && largest && largest.written >= NEGLIGIBLE_BYTES ? largest.workspace : undefined;
    // An offender's files take a moment to go, in which the others must be left to write.
    this.#alarm = offender ? free / 2 : nextAlarm(free);
    // A checkpoint's sandbox shares the agent's folders, and so cannot be told from it.
    for (const writer of this.#writers)
      if (writer.workspace === offender) writer.stop({ setting: 'min_free_mb', value: this.#minFreeMb });
  }
}

function nextAlarm(free: number): number {
  return Math.max(free / 2, free - RECENT_BYTES);
}
