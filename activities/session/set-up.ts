import type { Gateway } from '../../adapters/gateway/gateway.ts';
import type { OpenSandbox, SandboxProcess, SpawnOptions } from '../../adapters/sandbox/sandbox.ts';
import { type CommandsRun, failureIn, type Progress, waitForServices } from '../../adapters/workspaces/commands.ts';
import { spawnWithServices } from '../../adapters/workspaces/services.ts';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { Policy } from '../../config/policy.ts';
import { type Blocker, MAX_BLOCKER_OUTPUT } from '../../core/issue/state.ts';
import { describeCheck } from '../../core/wording/checks.ts';
import { clipStart } from '../../core/wording/text.ts';
import type { WorkspaceFacts } from '../../core/wording/workspace-notes.ts';
import { wake } from '../ports.ts';
import { repeat, TICK_MS } from '../repeat.ts';
import { type Attempt, accessOf, conversationOf } from './attempt.ts';

/** Of one tick's output. More could not be read as it passes, and would use up the room of the agent's transcript. */
const MAX_ENTRY = 16 * 1024;
const MAX_OUTPUT = 1024 * 1024;

/** Runs a part of set-up, with its command in the Issue's status and its output in the transcript. */
export async function reportingSetUp<Result>(
  attempt: Attempt,
  setUp: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  const { ports, watch, transcript, warn } = attempt;
  // An attempt that was killed may have left its command there.
  let shown = conversationOf(attempt).session?.settingUp;
  let running: string | undefined;
  let unsent = '';
  let room = MAX_OUTPUT;

  function addOutput(): void {
    const text = clipStart(unsent, MAX_ENTRY);
    unsent = '';
    if (!text || room < 0) return;
    room -= text.length;
    transcript.add({ type: 'output', text: room < 0 ? "[The rest of set-up's output is left out.]" : text });
  }

  async function report(): Promise<void> {
    addOutput();
    await transcript.flush();
    const settingUp = running;
    if (settingUp === shown) return;
    await ports.records.apply(watch.record, { type: 'set-up-progressed', attempt: attempt.id, command: settingUp });
    shown = settingUp;
    await wake(ports, watch.record, 'set-up progress');
  }

  const stop = repeat(TICK_MS, report, warn);
  try {
    return await setUp({
      onWait(command) {
        running = command;
      },
      onStart(_stage, command) {
        addOutput();
        running = command;
        transcript.add({ type: 'command', text: command });
      },
      onOutput(text) {
        unsent = clipStart(unsent + text, MAX_ENTRY);
      },
    });
  } finally {
    await stop();
    running = undefined;
    await report().catch(warn);
  }
}

/** Undefined when nothing failed. */
export function setUpBlocker(run: CommandsRun): Blocker | undefined {
  const failed = failureIn(run);
  if (!failed) return undefined;
  const reason = `Setup did not finish: ${describeCheck(failed)}. ${run.advice}`.trim();
  return { kind: 'setup', reason, output: clipStart(run.output, MAX_BLOCKER_OUTPUT) };
}

/** The repository's services, in the sandbox of one turn. */
export class TurnServices {
  /** Set when a service failed, and the agent was therefore not started. */
  blocker: Blocker | undefined;
  readonly #attempt: Attempt;
  readonly #services: Policy['services'];
  readonly #mayHaveEdits: boolean;
  #started: CommandsRun | undefined;

  constructor(attempt: Attempt, policy: Policy, state: WorkspaceState) {
    this.#mayHaveEdits =
      Object.keys(state.conversations).length > 0 || conversationOf(attempt).startingCommit?.bundle !== undefined;
    this.#attempt = attempt;
    this.#services = accessOf(attempt) === 'read' ? {} : policy.services;
  }

  get facts(): Pick<WorkspaceFacts, 'services' | 'failedService'> {
    const failed = this.#started && failureIn(this.#started);
    const failedService = failed && { what: describeCheck(failed), output: this.#started?.output ?? '' };
    return { services: Object.keys(this.#services), failedService };
  }

  /** Starts the agent once the services are ready. */
  async spawn(sandbox: OpenSandbox, gateway: Gateway, argv: string[], options: SpawnOptions): Promise<SandboxProcess> {
    const [attempt, services] = [this.#attempt, this.#services];
    if (Object.keys(services).length === 0) return sandbox.spawn(argv, options);
    // Edits may be what broke a service, and only the agent can mend those.
    const keepsGoing = this.#mayHaveEdits;
    const started = spawnWithServices(sandbox, services, argv, options);
    const wanted = { services, keepsGoing, signal: options.signal ?? attempt.job.signal };
    try {
      this.#started = await reportingSetUp(attempt, (progress) =>
        waitForServices(attempt.ports, { ...wanted, progress }, started, gateway),
      );
      this.blocker = keepsGoing ? undefined : setUpBlocker(this.#started);
      if (this.blocker) throw new Error(this.blocker.reason);
      return started.child;
    } catch (error) {
      started.child.kill();
      await started.child.exited;
      throw error;
    }
  }
}
