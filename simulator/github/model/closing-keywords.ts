import { escapeRegExp } from 'es-toolkit';
import { findRepository, type GitHub } from './state.ts';
import type { Issue, Pull, Repository } from './types.ts';

const KEYWORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+`;
const NAME = String.raw`[\w.-]+/[\w.-]+`;
const MARKDOWN_CODE = /^(`{3,}|~{3,}).*\n[\s\S]*?^\1|(`+)[^`][\s\S]*?\2/gm;

export function withoutCode(markdown: string): string {
  return markdown.replace(MARKDOWN_CODE, '`code`');
}

/** The Issues that a text names after "closes", "fixes" or "resolves". */
export function issuesClosedByText(gh: GitHub, repo: Repository, text: string): Issue[] {
  const reference = `(?:(${NAME})?#|GH-|${escapeRegExp(gh.web)}/(${NAME})/issues/)(\\d+)\\b`;
  return [...text.matchAll(new RegExp(KEYWORD + reference, 'gi'))].flatMap(([, short, linked, number]) => {
    const name = short ?? linked;
    const issue = (name ? findRepository(gh, name) : repo)?.issues.get(Number(number));
    return issue && !issue.pull ? [issue] : [];
  });
}

/** A description is Markdown, where code refers to nothing. It counts only when aimed at the default branch. */
export function issuesClosedByPull(gh: GitHub, { repo, body, pull }: Pull): Issue[] {
  if (pull.base !== repo.defaultBranch) return [];
  return issuesClosedByText(gh, repo, withoutCode(body ?? ''));
}
