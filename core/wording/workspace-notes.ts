import { fileList, nameFiles, SERVICE_LOGS } from './checks.ts';
import { bullets } from './text.ts';

export interface WorkspaceFacts {
  resumed: boolean;
  hasSetUp: boolean;
  /** The conversation replaces one that the model endpoint refused. */
  followsRefusal?: boolean;
  /** Why the session before failed. A resumed conversation has that in its prompt. */
  lastFailure?: string | undefined;
  altered: string[];
  notRestored: string[];
  services: string[];
  failedService?: { what: string; output: string } | undefined;
}

/** What an agent of any role must know of its working directory. Empty when there is nothing. */
export function workspaceNotes(facts: WorkspaceFacts): string {
  const { resumed, hasSetUp, followsRefusal, lastFailure, services, failedService } = facts;
  const [changed, lost] = [fileList(facts.altered), fileList(facts.notRestored)];
  const notes = bullets([
    followsRefusal && 'An earlier conversation about this could not go on. Any edits that it made are still there.',
    !resumed && lastFailure && `The last session in it failed: ${lastFailure}`,
    changed && `Set-up changed ${nameFiles(changed)}.`,
    (changed || (hasSetUp && !resumed)) &&
      'A file that set-up made or changed stays out of the commit, unless you change it further or `git add` it.',
    lost &&
      `It was set up again, without your changes to what git ignores in ${nameFiles(lost)}. Make them again if you need them.`,
    !resumed &&
      services.length > 0 &&
      `These services run beside you, with their logs in ~/${SERVICE_LOGS}: ${services.join(', ')}.`,
    failedService && `Not all is running: ${failedService.what}. The end of its log:\n\n${failedService.output}`,
  ]);
  return notes && `## The working directory\n\n${notes}`;
}
