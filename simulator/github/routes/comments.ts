import { z } from 'zod';
import { withHtml } from '../http/attachments.ts';
import { issueOf, page, pageQuery, type RepoCall, type Route, repoRoute, requireAuthorOr } from '../http/route.ts';
import { found } from '../model/errors.ts';
import { emit } from '../model/events.ts';
import { touch } from '../model/issues.ts';
import { recordWrite } from '../model/state.ts';
import type { Comment, Issue, Repository } from '../model/types.ts';
import type { Json } from '../render/account.ts';
import { renderComment, renderIssue } from '../render/issue.ts';
import { commentText, direction, since } from './fields.ts';

type Action = 'created' | 'edited' | 'deleted';

interface Posted {
  issue: Issue;
  comment: Comment;
}

const text = z.strictObject({ body: commentText });
const recent = pageQuery.extend({ since });
const ordered = recent.extend({ sort: z.literal('created').optional(), direction: direction.default('asc') });

function commentsIn(repo: Repository): Posted[] {
  return [...repo.issues.values()].flatMap((issue) => issue.comments.map((comment) => ({ issue, comment })));
}

function commentOf({ repo, params }: RepoCall): Posted {
  return found(commentsIn(repo).find(({ comment }) => comment.id === Number(params.comment_id)));
}

function report({ gh, repo, actor }: RepoCall, action: Action, { issue, comment }: Posted, more: Json = {}): Json {
  recordWrite(gh, repo, actor, { kind: `comment.${action}`, number: issue.number, id: comment.id, text: comment.body });
  const rendered = renderComment(gh, issue, comment);
  emit(gh, repo, actor, 'issue_comment', { action, issue: renderIssue(gh, issue), comment: rendered, ...more });
  return rendered;
}

export const commentRoutes: Route[] = [
  repoRoute('GET /issues/{issue_number}/comments', { query: recent }, (call) => {
    const issue = issueOf(call);
    const comments = issue.comments.filter((comment) => comment.updatedAt >= call.query.since);
    return page(call, comments, (comment) => renderComment(call.gh, issue, comment));
  }),

  repoRoute('GET /issues/comments', { query: ordered }, (call) => {
    const posted = commentsIn(call.repo)
      .filter(({ comment }) => comment.updatedAt >= call.query.since)
      .sort((a, b) => a.comment.createdAt - b.comment.createdAt || a.comment.id - b.comment.id);
    if (call.query.direction === 'desc') posted.reverse();
    return page(call, posted, ({ issue, comment }) => renderComment(call.gh, issue, comment));
  }),

  repoRoute('POST /issues/{issue_number}/comments', { body: text }, (call) => {
    const issue = issueOf(call);
    const at = touch(issue);
    const comment = { id: call.gh.nextId(), author: call.actor, body: call.body.body, createdAt: at, updatedAt: at };
    issue.comments.push(comment);
    return { status: 201, json: report(call, 'created', { issue, comment }) };
  }),

  repoRoute('GET /issues/comments/{comment_id}', {}, (call) => {
    const { issue, comment } = commentOf(call);
    return { json: withHtml(call, renderComment(call.gh, issue, comment)) };
  }),

  repoRoute('PATCH /issues/comments/{comment_id}', { body: text }, (call) => {
    const { issue, comment } = commentOf(call);
    requireAuthorOr(call, comment.author, 'write');
    const changes = { body: { from: comment.body } };
    comment.body = call.body.body;
    comment.updatedAt = touch(issue);
    return { json: report(call, 'edited', { issue, comment }, { changes }) };
  }),

  repoRoute('DELETE /issues/comments/{comment_id}', {}, (call) => {
    const { issue, comment } = commentOf(call);
    requireAuthorOr(call, comment.author, 'write');
    issue.comments = issue.comments.filter((other) => other !== comment);
    touch(issue);
    report(call, 'deleted', { issue, comment });
    return { status: 204 };
  }),
];
