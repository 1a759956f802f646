import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { type CommandsRun, failureIn, type Progress } from '../../adapters/workspaces/commands.ts';
import { type Blocker, MAX_BLOCKER_OUTPUT } from '../../core/issue/state.ts';
import { describeCheck } from '../../core/wording/checks.ts';
import { clipStart } from '../../core/wording/text.ts';
import { timingOf } from '../../core/workflow-inputs.ts';
import { repeat, TICK_MS } from '../repeat.ts';
import { type Attempt, conversationOf } from './attempt.ts';
import type { Transcript } from './transcript.ts';

/** Of one tick's output. More could not be read as it passes, and would use up the room of the agent's transcript. */
const MAX_ENTRY = 16 * 1024;
const MAX_OUTPUT = 1024 * 1024;

/** Runs a part of set-up, with its command in the Issue's status and its output in the transcript. */
export async function reportingSetUp<Result>(
  attempt: Attempt,
  transcript: Transcript,
  setUp: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  const { ports, watch, warn } = attempt;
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
    const { repoId, repo, number } = watch.record;
    await wakeIssue(ports.temporal, { repoId, repo, number }, timingOf(ports.config), 'set-up progress');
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
