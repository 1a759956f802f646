import { z } from 'zod';
import { issueOf, page, pageQuery, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, invalid } from '../model/errors.ts';
import { emit } from '../model/events.ts';
import { touch } from '../model/issues.ts';
import { allIssues, recordWrite } from '../model/state.ts';
import type { Issue, Repository } from '../model/types.ts';
import type { Json } from '../render/account.ts';
import { blockedIssues, renderIssue } from '../render/issue.ts';
import { renderRepository } from '../render/repository.ts';

const DEPENDENCIES = '/issues/{issue_number}/dependencies';
const addition = z.strictObject({ issue_id: z.int() });

function report({ gh, actor }: RepoCall, change: 'added' | 'removed', blocked: Issue, blocker: Issue): void {
  touch(blocked);
  recordWrite(gh, blocked.repo, actor, { kind: `dependency.${change}`, number: blocked.number, id: blocker.id });
  const pair = {
    blocked_issue_id: blocked.id,
    blocked_issue: renderIssue(gh, blocked),
    blocking_issue_id: blocker.id,
    blocking_issue: renderIssue(gh, blocker),
  };
  const notify = (repo: Repository, fields: Json): void =>
    emit(gh, repo, actor, 'issue_dependencies', { ...pair, ...fields });
  notify(blocked.repo, { action: `blocked_by_${change}`, blocking_issue_repo: renderRepository(gh, blocker.repo) });
  notify(blocker.repo, { action: `blocking_${change}`, blocked_issue_repo: renderRepository(gh, blocked.repo) });
}

function whyRefused(blocked: Issue, blocker: Issue): string | undefined {
  if (blocked === blocker) return 'An issue cannot block itself';
  if (blocked.pull || blocker.pull) return 'A pull request cannot take part in a dependency';
  return blocked.blockedBy.includes(blocker) ? 'Target issue has already been taken' : undefined;
}

export const dependencyRoutes: Route[] = [
  repoRoute(`GET ${DEPENDENCIES}/blocked_by`, { query: pageQuery }, (call) =>
    page(call, issueOf(call).blockedBy, (issue) => renderIssue(call.gh, issue)),
  ),

  repoRoute(`GET ${DEPENDENCIES}/blocking`, { query: pageQuery }, (call) =>
    page(call, blockedIssues(call.gh, issueOf(call)), (issue) => renderIssue(call.gh, issue)),
  ),

  repoRoute(`POST ${DEPENDENCIES}/blocked_by`, { needs: 'triage', body: addition }, (call) => {
    const blocked = issueOf(call);
    const blocker = found(allIssues(call.gh).find(({ id }) => id === call.body.issue_id));
    const message = whyRefused(blocked, blocker);
    if (message) throw invalid({ resource: 'Issue', field: 'issue_id', code: 'custom', message });
    blocked.blockedBy.push(blocker);
    report(call, 'added', blocked, blocker);
    return { status: 201, json: renderIssue(call.gh, blocked) };
  }),

  repoRoute(`DELETE ${DEPENDENCIES}/blocked_by/{issue_id}`, { needs: 'triage' }, (call) => {
    const blocked = issueOf(call);
    const blocker = found(blocked.blockedBy.find(({ id }) => id === Number(call.params.issue_id)));
    blocked.blockedBy = blocked.blockedBy.filter((other) => other !== blocker);
    report(call, 'removed', blocked, blocker);
    return { json: renderIssue(call.gh, blocked) };
  }),
];
