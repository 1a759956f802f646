import { z } from 'zod';
import { withHtml } from '../http/attachments.ts';
import { accessOf } from '../http/caller.ts';
import { issueOf, page, pageQuery, type Route, repoRoute, requireAuthorOr } from '../http/route.ts';
import { addIssue, addLabels, closeIssue, editText, findLabel, newIssue, reopenIssue } from '../model/issues.ts';
import { reopenPull } from '../model/pulls.ts';
import { isAtLeast, isPull } from '../model/state.ts';
import { renderEvent, renderIssue } from '../render/issue.ts';
import { bodyText, direction, labelNames, since, sorted, sortKey, stateFilter, titleText } from './fields.ts';

const filters = pageQuery.extend({
  state: stateFilter,
  labels: z.string().default(''),
  sort: sortKey,
  direction: direction.default('desc'),
  since,
});

const opening = z.strictObject({ title: titleText, body: bodyText.optional(), labels: labelNames.optional() });

const changes = z.strictObject({
  title: titleText.optional(),
  body: bodyText.nullish(),
  state: z.enum(['open', 'closed']).optional(),
  state_reason: z.enum(['completed', 'not_planned', 'duplicate', 'reopened']).nullish(),
});

export const issueRoutes: Route[] = [
  repoRoute('GET /issues', { query: filters }, (call) => {
    const { query } = call;
    const labels = query.labels.split(',').filter(Boolean);
    const matching = [...call.repo.issues.values()].filter(
      (issue) =>
        (query.state === 'all' || issue.state === query.state) &&
        issue.updatedAt >= query.since &&
        labels.every((name) => findLabel(issue.labels, name.trim())),
    );
    return page(call, sorted(matching, query), (issue) => renderIssue(call.gh, issue));
  }),

  repoRoute('POST /issues', { body: opening }, async (call) => {
    const { gh, repo, actor, body } = call;
    const issue = newIssue(gh, repo, actor, body.title, body.body);
    await addIssue(gh, issue);
    // GitHub silently drops the labels of someone who may not set them.
    if (body.labels && isAtLeast(accessOf(call.caller, repo), 'triage')) await addLabels(gh, issue, actor, body.labels);
    return { status: 201, json: renderIssue(gh, issue) };
  }),

  repoRoute('GET /issues/{issue_number}', {}, (call) => ({
    json: withHtml(call, renderIssue(call.gh, issueOf(call))),
  })),

  repoRoute('PATCH /issues/{issue_number}', { body: changes }, async (call) => {
    const { gh, actor, body } = call;
    const issue = issueOf(call);
    requireAuthorOr(call, issue.author, body.title === undefined && body.body === undefined ? 'triage' : 'write');
    if (body.state === 'open') await (isPull(issue) ? reopenPull(gh, issue, actor) : reopenIssue(gh, issue, actor));
    await editText(gh, issue, actor, body);
    if (body.state === 'closed') await closeIssue(gh, issue, actor, { reason: body.state_reason });
    return { json: renderIssue(gh, issue) };
  }),

  repoRoute('GET /issues/{issue_number}/events', { query: pageQuery }, (call) =>
    page(call, issueOf(call).events, (event) => renderEvent(call.gh, call.repo, event)),
  ),
];
