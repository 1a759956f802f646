import type { LimitMet } from '../../core/limits.ts';
import type { OpenSandbox, SpawnOptions } from './sandbox.ts';

export interface CommandOptions extends Omit<SpawnOptions, 'mergeOutput'> {
  timeoutMs: number;
  maxOutputBytes: number;
  stdin?: string | Uint8Array;
  onOutput?: (chunk: Buffer) => void;
}

export interface CommandResult {
  /** Null when it was killed. */
  exitCode: number | null;
  timedOut: boolean;
  limitMet?: LimitMet | undefined;
  /** The end of standard output and standard error, after a line that says so when the start was cut. */
  output: string;
}

/** Runs one command in a new sandbox. An abort rejects with the signal's reason, once the sandbox is gone. */
export async function runCommand(
  sandbox: OpenSandbox,
  argv: string[],
  options: CommandOptions,
): Promise<CommandResult> {
  const { signal, env, mounts, freesDisk } = options;
  signal?.throwIfAborted();
  const child = sandbox.spawn(argv, { signal, env, mounts, freesDisk, mergeOutput: true });
  const tail = new Tail(options.maxOutputBytes);
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk: Buffer) => tail.add(chunk));
    if (options.onOutput) stream.on('data', options.onOutput);
  }
  child.stdin.end(options.stdin);

  let late = false;
  const timer = setTimeout(() => {
    late = true;
    child.kill();
  }, options.timeoutMs);
  const exitCode = await child.exited;
  clearTimeout(timer);
  signal?.throwIfAborted();
  return { exitCode, timedOut: late && exitCode === null, limitMet: child.limitMet, output: tail.text() };
}

/** The last bytes of a stream. */
export class Tail {
  readonly #size: number;
  #kept = Buffer.alloc(0);
  #dropped = 0;

  constructor(size: number) {
    this.#size = size;
  }

  add(chunk: Buffer): void {
    const excess = Math.max(0, this.#kept.length + chunk.length - this.#size);
    this.#kept = Buffer.concat([this.#kept, chunk]).subarray(excess);
    this.#dropped += excess;
  }

  text(): string {
    const end = this.#kept.toString();
    if (this.#dropped === 0) return end;
    // The cut may have fallen inside a character.
    return `[output cut: the first ${this.#dropped} bytes are left out]\n${end.replace(/^\uFFFD{1,3}/, '')}`;
  }
}
