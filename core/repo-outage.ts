import { oneLine } from './wording/text.ts';

/** A repository that hangs, fails or refuses Control. */
export interface RepoOutage {
  repo: string;
  reason: string;
  nextTryAt: number;
}

export function outageReason(repo: string, cause: string): string {
  return `${repo} is out of reach (${oneLine(cause, 300)}). Its work resumes by itself.`;
}
