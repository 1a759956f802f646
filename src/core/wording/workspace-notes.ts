import { fileList, nameFiles, SERVICE_LOGS } from './checks.ts';
import { bullets } from './text.ts';

export interface WorkspaceFacts {
  /** The conversation has been told how set-up left things. */
  resumed: boolean;
  altered: string[];
  notRestored: string[];
  services: string[];
  failedService?: { what: string; output: string } | undefined;
}

/** What an agent of any role must know of its working directory. Empty when there is nothing. */
export function workspaceNotes({ resumed, altered, notRestored, services, failedService }: WorkspaceFacts): string {
  const [changed, lost] = [fileList(altered), fileList(notRestored)];
  const notes = bullets([
    !resumed &&
      changed &&
      `Set-up changed ${nameFiles(changed)}. That stays out of the commit unless you edit or stage the file.`,
    lost &&
      `It was set up again, without your changes to what git ignores in ${nameFiles(lost)}. Make them again if you need them.`,
    !resumed &&
      services.length > 0 &&
      `These services run beside you, with their logs in ~/${SERVICE_LOGS}: ${services.join(', ')}.`,
    failedService && `Not all is running: ${failedService.what}. The end of its log:\n\n${failedService.output}`,
  ]);
  return notes && `## The working directory\n\n${notes}`;
}
