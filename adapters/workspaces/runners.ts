import { serviceLogs } from '../../core/wording/checks.ts';
import { jsonLines } from '../agents/json-lines.ts';
import { type CommandOptions, type CommandResult, runCommand } from '../sandbox/run-command.ts';
import type { OpenSandbox, SandboxProcess } from '../sandbox/sandbox.ts';
import type { CommandLog } from './command-log.ts';
import { commandEvent } from './requests.ts';

/** `logs` is what the services have logged. */
type Ending = Omit<CommandResult, 'output'> & { logs?: string };

/** Runs one command to its end. */
export type Runner = (command: string, log: CommandLog) => Promise<Ending>;

export function inOwnSandbox(sandbox: OpenSandbox, given: Omit<CommandOptions, 'maxOutputBytes'>): Runner {
  return (command, log) => {
    const options = { ...given, maxOutputBytes: 0, onOutput: (chunk: Buffer) => log.add(chunk) };
    return runCommand(sandbox, ['bash', '-e', '-o', 'pipefail', '-c', command], options);
  };
}

/** `child` is the sandbox in which the services are ready. */
export function besideServices(child: SandboxProcess, timeoutMs: number, signal: AbortSignal): Runner {
  const events = jsonLines(child.stdout, () => {});
  child.stderr.resume();
  return async (command, log) => {
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      child.kill();
    }, timeoutMs);
    child.stdin.write(`${JSON.stringify(command)}\n`);
    try {
      for (;;) {
        // A sandbox that is killed can leave half a line.
        const { value } = await events.next().catch(() => ({ value: undefined }));
        signal.throwIfAborted();
        const event = commandEvent.safeParse(value).data;
        if (!event) {
          child.kill();
          await child.exited;
          return { exitCode: null, timedOut, limitMet: child.limitMet };
        }
        if ('output' in event) log.add(event.output);
        else return { exitCode: event.exitCode, timedOut, logs: serviceLogs(event.logs) };
      }
    } finally {
      clearTimeout(timer);
    }
  };
}
