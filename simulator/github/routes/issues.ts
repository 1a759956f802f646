import { z } from 'zod';
import { accessOf } from '../http/caller.ts';
import { page, pageQuery } from '../http/paging.ts';
import { issueOf, type RepoCall, type Route, repoRoute, requireAuthorOr } from '../http/route.ts';
import { isPull, reaches, sameName } from '../model/hub.ts';
import { closeIssue, newIssue, publishIssue, reopenIssue, reword } from '../model/issues.ts';
import { addLabels, findLabel, replaceLabels } from '../model/labels.ts';
import { reopenPull } from '../model/pulls.ts';
import { renderEvent, renderIssue } from '../render/issue.ts';
import { bodyText, direction, labelNames, since, sorted, stateFilter, titleText } from './fields.ts';

const filters = pageQuery.extend({
  state: stateFilter,
  labels: z.string().default(''),
  creator: z.string().optional(),
  sort: z.enum(['created', 'updated', 'comments']).default('created'),
  direction: direction.default('desc'),
  since,
});

const opening = z.strictObject({ title: titleText, body: bodyText.optional(), labels: labelNames.optional() });

const changes = z.strictObject({
  title: titleText.optional(),
  body: bodyText.nullish(),
  labels: labelNames.optional(),
  state: z.enum(['open', 'closed']).optional(),
  state_reason: z.enum(['completed', 'not_planned', 'duplicate', 'reopened']).nullish(),
});

/** GitHub drops without a word the labels sent along by someone who may not set them. */
function mayLabel({ caller, repo }: RepoCall): boolean {
  return reaches(accessOf(caller, repo), 'triage');
}

export const issueRoutes: Route[] = [
  repoRoute('GET /repos/{owner}/{repo}/issues', { query: filters }, (call) => {
    const { query } = call;
    const labels = query.labels.split(',').filter(Boolean);
    const matching = [...call.repo.issues.values()].filter(
      (issue) =>
        (query.state === 'all' || issue.state === query.state) &&
        issue.updatedAt >= query.since &&
        sameName(issue.author.login, query.creator ?? issue.author.login) &&
        labels.every((name) => findLabel(issue.labels, name.trim())),
    );
    return page(call, sorted(matching, query.sort, query.direction), (issue) => renderIssue(call.hub, issue));
  }),

  repoRoute('POST /repos/{owner}/{repo}/issues', { body: opening }, async (call) => {
    const { hub, repo, actor, body } = call;
    const issue = newIssue(hub, repo, actor, body.title, body.body);
    await publishIssue(hub, issue);
    if (body.labels && mayLabel(call)) await addLabels(hub, issue, actor, body.labels);
    return { status: 201, json: renderIssue(hub, issue) };
  }),

  repoRoute('GET /repos/{owner}/{repo}/issues/{issue_number}', {}, (call) => ({
    json: renderIssue(call.hub, issueOf(call)),
  })),

  repoRoute('PATCH /repos/{owner}/{repo}/issues/{issue_number}', { body: changes }, async (call) => {
    const { hub, actor, body } = call;
    const issue = issueOf(call);
    requireAuthorOr(call, issue.author, body.title === undefined && body.body === undefined ? 'triage' : 'write');
    if (body.state === 'open') await (isPull(issue) ? reopenPull(hub, issue, actor) : reopenIssue(hub, issue, actor));
    await reword(hub, issue, actor, body);
    if (body.labels && mayLabel(call)) await replaceLabels(hub, issue, actor, body.labels);
    if (body.state === 'closed') await closeIssue(hub, issue, actor, { reason: body.state_reason });
    return { json: renderIssue(hub, issue) };
  }),

  repoRoute('GET /repos/{owner}/{repo}/issues/{issue_number}/events', { query: pageQuery }, (call) =>
    page(call, issueOf(call).events, (event) => renderEvent(call.hub, call.repo, event)),
  ),
];
