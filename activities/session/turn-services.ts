import type { Gateway } from '../../adapters/gateway/gateway.ts';
import type { OpenSandbox, SandboxProcess, SpawnOptions } from '../../adapters/sandbox/sandbox.ts';
import { type CommandsRun, failureIn, waitForServices } from '../../adapters/workspaces/commands.ts';
import { spawnWithServices } from '../../adapters/workspaces/services.ts';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { Policy } from '../../config/policy.ts';
import type { Blocker } from '../../core/issue/state.ts';
import { describeCheck } from '../../core/wording/checks.ts';
import type { WorkspaceFacts } from '../../core/wording/workspace-notes.ts';
import { type Attempt, accessOf, conversationOf } from './attempt.ts';
import { reportingSetUp, setUpBlocker } from './set-up-report.ts';
import type { Transcript } from './transcript.ts';

/** The repository's services, in the sandbox of one turn. */
export class TurnServices {
  /** Set when a service failed, and the agent was therefore not started. */
  blocker: Blocker | undefined;
  readonly #attempt: Attempt;
  readonly #transcript: Transcript;
  readonly #services: Policy['services'];
  readonly #mayHaveEdits: boolean;
  #started: CommandsRun | undefined;

  constructor(
    attempt: Attempt,
    { policy, transcript, state }: { policy: Policy; transcript: Transcript; state: WorkspaceState },
  ) {
    this.#mayHaveEdits =
      Object.keys(state.conversations).length > 0 || conversationOf(attempt).startingCommit?.bundle !== undefined;
    this.#attempt = attempt;
    this.#transcript = transcript;
    this.#services = accessOf(attempt) === 'write' ? policy.services : {};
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
    try {
      this.#started = await reportingSetUp(attempt, this.#transcript, (progress) =>
        waitForServices(
          attempt.ports,
          { services, keepsGoing, progress, signal: options.signal ?? attempt.job.signal },
          started,
          gateway,
        ),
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
