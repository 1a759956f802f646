import type { Config } from '../../config/control-schema.ts';
import type { Policy } from '../../config/policy.ts';
import type { Check } from '../../core/issue/state.ts';
import type { LimitMet } from '../../core/limits.ts';
import type { Redactor } from '../../core/redactor.ts';
import { adviceOn, outcomeOf, serviceOutcome } from '../../core/wording/checks.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Network } from '../gateway/network.ts';
import type { SandboxProcess } from '../sandbox/sandbox.ts';
import type { Checkout } from './checkout.ts';
import { CommandLog, cleanOutput } from './command-log.ts';
import { besideServices, inOwnSandbox, type Runner } from './runners.ts';
import { type StartedServices, spawnWithServices } from './services.ts';

const ENV = { CI: 'true' };
/** Corepack and install scripts download with Node's own clients. Tests do without, as Node 22 prints a warning. */
const DOWNLOADING_ENV = { ...ENV, NODE_USE_ENV_PROXY: '1' };

export interface CommandTools {
  config: Config;
  network: Network;
  redactor: Redactor;
}

/** Is told of each step as it happens. The text is plain, and has no secret. */
export interface Progress {
  onStart(stage: Check['stage'], command: string): void;
  onOutput(text: string): void;
  /** An install is needed, which another Issue may be running. */
  onWait?(command: string): void;
  onEnd?(check: Check, ending: Pick<CommandsRun, 'output' | 'advice'>): void;
}

export interface CommandsRun {
  checks: Check[];
  /** The end of the last command's output. */
  output: string;
  /** After a failure: its likely cause, such as a host that was refused, and the remedy. */
  advice: string;
  /** The limit at which the last command was ended. */
  limitMet?: LimitMet | undefined;
}

export const NOTHING_RUN: CommandsRun = { checks: [], output: '', advice: '' };

export function failureIn({ checks }: Pick<CommandsRun, 'checks'>): Check | undefined {
  return checks.find(({ passed }) => !passed);
}

/** The second run's output, with the checks of both. */
export function followedBy(first: CommandsRun, second: CommandsRun): CommandsRun {
  return { ...second, checks: [...first.checks, ...second.checks] };
}

export interface CommandsRequest {
  checkout: Checkout;
  /** As `repos` names it. */
  repo: string;
  stage: 'install' | 'setup' | 'verify';
  commands: string[];
  services?: Policy['services'];
  /** Runs every command, whatever became of the one before. */
  keepsGoing?: boolean | undefined;
  signal: AbortSignal;
  progress?: Progress | undefined;
}

/** Runs a repository's commands in order until one fails, with the allowed hosts as their only network. */
export async function runCommands(tools: CommandTools, request: CommandsRequest): Promise<CommandsRun> {
  const { checkout, repo, stage, commands, services = {}, signal } = request;
  const hasServices = Object.keys(services).length > 0;
  if (commands.length === 0 && !hasServices) return NOTHING_RUN;

  const gateway = await tools.network.openGateway({ socketDir: checkout.place.scratch, repo });
  let shared: SandboxProcess | undefined;
  try {
    const sandbox = await checkout.open(gateway, { withMirror: stage !== 'install' });
    const timeoutMs = tools.config.budget.command_time;
    const env = stage === 'verify' ? ENV : DOWNLOADING_ENV;
    if (!hasServices) return await runEach(tools, request, gateway, inOwnSandbox(sandbox, { timeoutMs, signal, env }));

    // A sandbox's network is its own, so the commands share one with the services.
    const started = spawnWithServices(sandbox, services, undefined, { env: ENV, signal });
    shared = started.child;
    const waited = await waitForServices(tools, request, started, gateway);
    if (failureIn(waited)) return waited;
    return followedBy(waited, await runEach(tools, request, gateway, besideServices(shared, timeoutMs, signal)));
  } finally {
    shared?.kill();
    await shared?.exited;
    await gateway.close();
  }
}

/** Waits for the services one by one. Unless it `keepsGoing`, the first failure ends that. */
export async function waitForServices(
  { redactor }: CommandTools,
  { services = {}, keepsGoing, signal, progress }: Omit<CommandsRequest, 'checkout' | 'repo' | 'stage' | 'commands'>,
  started: StartedServices,
  gateway: Gateway,
): Promise<CommandsRun> {
  const run: CommandsRun = { ...NOTHING_RUN, checks: [] };
  for (const [name, { run: command, timeout }] of Object.entries(services)) {
    progress?.onStart('service', redactor.line(command, 200));
    const event = await started.next();
    signal.throwIfAborted();
    const output = cleanOutput(event.output, redactor);
    const outcome = serviceOutcome(event, timeout);
    const check: Check = { stage: 'service', command: name, outcome, passed: event.isReady };
    if (output) progress?.onOutput(output);
    const advice = check.passed ? '' : advise(redactor, gateway, { ...event, stage: 'service', output });
    progress?.onEnd?.(check, { output, advice });
    if (!check.passed && !failureIn(run)) Object.assign(run, { output, advice });
    run.checks.push(check);
    if (!check.passed && !keepsGoing) break;
  }
  return run;
}

async function runEach(
  { config, redactor }: CommandTools,
  { stage, commands, keepsGoing, progress }: CommandsRequest,
  gateway: Gateway,
  runner: Runner,
): Promise<CommandsRun> {
  const run: CommandsRun = { ...NOTHING_RUN, checks: [] };
  for (const text of commands) {
    const command = redactor.line(text, 200);
    progress?.onStart(stage, command);
    const log = new CommandLog(redactor, (output) => progress?.onOutput(output));
    const { logs, ...ending } = await runner(text, log);
    const outcome = outcomeOf(ending, config.budget.command_time);
    const check = { stage, command, outcome, passed: ending.exitCode === 0 };
    run.checks.push(check);
    const output = log.end();
    // Before the command's own output, whose end is what a short excerpt must show.
    run.output = logs && !check.passed ? `${cleanOutput(logs, redactor)}\n\n${output}` : output;
    run.limitMet = ending.limitMet;
    run.advice = check.passed ? '' : advise(redactor, gateway, { ...ending, stage, output });
    progress?.onEnd?.(check, run);
    if (!check.passed && !keepsGoing) break;
  }
  return run;
}

function advise(redactor: Redactor, gateway: Gateway, failure: Parameters<typeof adviceOn>[0]): string {
  return redactor.scrub(adviceOn(failure, { refusedHosts: gateway.refusedHosts(), faults: gateway.faults() }));
}
