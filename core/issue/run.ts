import type { IssueRecord } from './record.ts';
import type { FinishCause, Run, StopCause } from './state.ts';

export function canResume({ state }: Run): boolean {
  return state === 'active' || state === 'stopped';
}

/** A finished run stays as it is, so that no retry gets past its end. */
export function stopRun(record: IssueRecord, cause: StopCause, reason: string): void {
  const { run } = record;
  if (run.state === 'active' || run.state === 'stopped') record.run = { ...run, state: 'stopped', cause, reason };
}

export function finishRun(record: IssueRecord, cause: FinishCause, reason: string): void {
  const { run } = record;
  if (run.state !== 'unapproved') record.run = { ...run, state: 'finished', cause, reason };
}

/** `workflow` takes charge of it. */
export function resumeRun(record: IssueRecord, workflow: string): void {
  const { run } = record;
  if (run.state === 'active' || run.state === 'stopped')
    record.run = { state: 'active', approval: run.approval, agent: run.agent, profile: run.profile, workflow };
}
