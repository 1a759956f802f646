import { z } from 'zod';
import { type IssueStatus, PHASES, waitsForPerson } from '../../core/messages.ts';
import { sameName } from '../../core/names.ts';
import { agentField, flagField, parseIssueName, repoField } from './fields.ts';

export const filterFields = {
  search: z.string().trim().max(200).optional().describe('only those with these words in the title, or this number'),
  repo: repoField.optional().describe('only this repository'),
  phase: z.enum(PHASES).optional().describe('only this phase'),
  agent: agentField.describe('only this agent'),
  inbox: flagField.optional().describe('only those that wait for a person'),
};

type Filter = z.output<z.ZodObject<typeof filterFields>>;

export function repoOf({ issue }: Pick<IssueStatus, 'issue'>): string {
  return issue.slice(0, issue.indexOf('#'));
}

export function matching({ search = '', repo, phase, agent, inbox }: Filter): (status: IssueStatus) => boolean {
  const isFound = searchFor(search);
  return (status) =>
    (!phase || status.phase === phase) &&
    (!agent || status.agent === agent) &&
    (inbox === undefined || waitsForPerson(status) === inbox) &&
    (!repo || sameName(repoOf(status), repo)) &&
    isFound(status);
}

/** A number is the Issue's or its pull request's. Without `#`, it may also be a word of the title. */
function searchFor(search: string): (status: IssueStatus) => boolean {
  const hasNumber = ({ issue, pullRequest }: IssueStatus, number: number | string): boolean =>
    issue.endsWith(`#${number}`) || !!pullRequest?.endsWith(`/${number}`);
  const named = parseIssueName(search);
  if (named) return (status) => sameName(repoOf(status), named.repo) && hasNumber(status, named.number);

  const folded = (text: string): string => text.normalize('NFKC').toLowerCase();
  const tests = (folded(search).match(/\S+/g) ?? []).map((word): ((status: IssueStatus) => boolean) => {
    if (/^#\d+$/.test(word)) return (status) => hasNumber(status, word.slice(1));
    if (!/^\d+$/.test(word)) return ({ title }) => folded(title).includes(word);
    const whole = new RegExp(`(?<!\\d)${word}(?!\\d)`);
    return (status) => hasNumber(status, word) || whole.test(status.title);
  });
  return (status) => tests.every((test) => test(status));
}
