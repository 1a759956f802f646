import { join } from 'node:path';
import { Checkout } from '../adapters/git/checkout.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import { type CommandResult, runCommand } from '../adapters/sandbox/run-command.ts';
import { commandOf, type Policy } from '../config/policy.ts';
import { issueName } from '../core/names.ts';
import type { LiveRecord } from '../core/record/record.ts';
import type { Check } from '../core/record/work.ts';
import { formatDuration, listSome } from '../core/wording/text.ts';
import { listedNameOf, type Services } from './services.ts';

const MAX_OUTPUT_BYTES = 16 * 1024;

export interface CommandsRun {
  checks: Check[];
  /** The end of the last command's output. */
  output: string;
  /** A sentence that names the hosts which the gateway refused, if any. */
  refused: string;
}

/** Runs a repository's commands in order until one fails, with the allowed hosts as their only network. */
export async function runCommands(
  services: Services,
  {
    record,
    checkout,
    scratch,
    signal,
  }: { record: LiveRecord; checkout: Checkout; scratch: string; signal: AbortSignal },
  commands: Pick<Check, 'stage' | 'command'>[],
): Promise<CommandsRun> {
  const checks: Check[] = [];
  let output = '';
  if (commands.length === 0) return { checks, output, refused: '' };

  const { config, network, redactor } = services;
  const timeoutMs = config.budget.command_time;
  const gateway = await network.openGateway({ socketDir: scratch, repo: await listedNameOf(services, record) });
  try {
    const box = await checkout.open(gateway);
    for (const { stage, command } of commands) {
      const options = { timeoutMs, maxOutputBytes: MAX_OUTPUT_BYTES, signal, env: { CI: 'true' } };
      const result = await runCommand(box, ['bash', '-e', '-o', 'pipefail', '-c', command], options);
      const passed = result.exitCode === 0;
      checks.push({
        stage,
        command: redactor.line(command, 200),
        outcome: outcomeOf(result, timeoutMs),
        passed,
      });
      output = redactor.scrub(result.output);
      if (!passed) break;
    }
  } finally {
    await gateway.close();
  }
  const hosts = redactor.scrub(listSome(gateway.refusedHosts(), 5));
  return { checks, output, refused: hosts && `Refused, as not in sandbox.allow_hosts: ${hosts}.` };
}

function outcomeOf({ exitCode, timedOut }: CommandResult, timeoutMs: number): string {
  if (timedOut) return `was stopped after ${formatDuration(timeoutMs)}`;
  if (exitCode === null) return 'was killed';
  return exitCode === 0 ? 'passed' : `failed with exit code ${exitCode}`;
}

export function staged(stage: Check['stage'], commands: string[]): Pick<Check, 'stage' | 'command'>[] {
  return commands.map((command) => ({ stage, command }));
}

/** How a session, and the hooks that run for it, learn who they are. */
export function identityOf(record: LiveRecord, node: string, session: number): Record<string, string> {
  return { CONTROL_ISSUE: issueName(record), CONTROL_NODE: node, CONTROL_SESSION: String(session) };
}

export interface CheckPlace {
  record: LiveRecord;
  mirror: Mirror;
  scratch: string;
  exchange: string;
  signal: AbortSignal;
  env?: Record<string, string>;
}

/** Runs `setup` and `verify` on a clean checkout of a commit that is in the mirror, or in the exchange folder. */
export async function checkCommit(
  services: Services,
  place: CheckPlace,
  sha: string,
  { setup, verify }: Pick<Policy, 'setup' | 'verify'>,
): Promise<CommandsRun> {
  if (verify.length === 0) return { checks: [], output: '', refused: '' };
  const { record, mirror, scratch, exchange, signal, env = { CONTROL_ISSUE: issueName(record) } } = place;
  const checkout = new Checkout({
    folder: join(scratch, 'checkout'),
    exchange,
    sandbox: services.sandbox,
    mirror,
    env,
  });
  await checkout.checkOut(sha, record.work.branch, signal);
  return runCommands(services, { record, checkout, scratch, signal }, [
    ...staged('setup', setup),
    ...staged('verify', verify.map(commandOf)),
  ]);
}
