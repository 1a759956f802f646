import { z } from 'zod';
import { comparePull, pullDiff } from '../git/comparison.ts';
import { page, pageQuery, pullOf, type Route, repoRoute, requireAuthorOr } from '../http/route.ts';
import { found } from '../model/errors.ts';
import { closeIssue, editText } from '../model/issues.ts';
import { mergePull } from '../model/merge.ts';
import { changeBase, openPull, reopenPull } from '../model/pulls.ts';
import { pullsOf, sameName } from '../model/state.ts';
import { MERGE_METHODS, type Repository } from '../model/types.ts';
import { renderCommit, renderFile } from '../render/commit.ts';
import { renderListedPull, renderPull } from '../render/pull.ts';
import { bodyText, direction, sorted, sortKey, stateFilter, titleText } from './fields.ts';

const filters = pageQuery.extend({
  state: stateFilter,
  head: z.string().optional(),
  base: z.string().optional(),
  sort: sortKey,
  direction: direction.optional(),
});

const opening = z.strictObject({
  title: titleText,
  body: bodyText.optional(),
  head: z.string(),
  base: z.string(),
  draft: z.boolean().optional(),
});

const changes = z
  .strictObject({ title: titleText, body: bodyText, base: z.string(), state: z.enum(['open', 'closed']) })
  .partial();

const merging = z
  .strictObject({
    sha: z.string(),
    merge_method: z.enum(MERGE_METHODS),
    commit_title: z.string(),
    commit_message: z.string(),
  })
  .partial();

/** Takes `owner:` off a head. Another owner's name stays, and so matches no branch. */
function ownBranch(repo: Repository, head: string): string {
  const [owner = '', branch] = head.split(':');
  return branch !== undefined && sameName(owner, repo.owner.login) ? branch : head;
}

export const pullRoutes: Route[] = [
  repoRoute('GET /pulls', { query: filters }, (call) => {
    const { state, head, base, sort, direction = sort === 'created' ? 'desc' : 'asc' } = call.query;
    // GitHub ignores a head that lacks its owner, and lists everything.
    const branch = head?.includes(':') ? ownBranch(call.repo, head) : undefined;
    const matching = pullsOf(call.repo).filter(
      (issue) =>
        (state === 'all' || issue.state === state) &&
        (branch === undefined || issue.pull.head === branch) &&
        (base === undefined || issue.pull.base === base),
    );
    return page(call, sorted(matching, { sort, direction }), (issue) => renderListedPull(call.gh, issue));
  }),

  repoRoute('POST /pulls', { body: opening }, async ({ gh, repo, actor, body }) => {
    const issue = await openPull(gh, repo, actor, { ...body, head: ownBranch(repo, body.head) });
    return { status: 201, json: await renderPull(gh, issue) };
  }),

  repoRoute('GET /pulls/{pull_number}', {}, async (call) => {
    const issue = pullOf(call);
    if (!call.headers.accept?.includes('diff')) return { json: await renderPull(call.gh, issue, call.actor) };
    return { raw: await pullDiff(issue) };
  }),

  repoRoute('PATCH /pulls/{pull_number}', { body: changes }, async (call) => {
    const { gh, actor, body } = call;
    const issue = pullOf(call);
    requireAuthorOr(call, issue.author, Object.keys(body).join() === 'state' ? 'triage' : 'write');
    if (body.state === 'open') await reopenPull(gh, issue, actor);
    if (body.base !== undefined) await changeBase(gh, issue, actor, body.base);
    await editText(gh, issue, actor, body);
    if (body.state === 'closed') await closeIssue(gh, issue, actor);
    return { json: await renderPull(gh, issue) };
  }),

  repoRoute('GET /pulls/{pull_number}/merge', {}, (call) => {
    found(pullOf(call).pull.merge);
    return { status: 204 };
  }),

  repoRoute('GET /pulls/{pull_number}/files', { query: pageQuery }, async (call) => {
    const issue = pullOf(call);
    const { files } = await comparePull(issue);
    return page(call, files.slice(0, 3000), (file) => renderFile(call.gh, call.repo, issue.pull.headSha, file));
  }),

  repoRoute('GET /pulls/{pull_number}/commits', { query: pageQuery }, async (call) => {
    const { commits } = await comparePull(pullOf(call));
    return page(call, commits.slice(0, 250), (commit) => renderCommit(call.gh, call.repo, commit));
  }),
];

export const mergeRoute: Route = repoRoute(
  'PUT /pulls/{pull_number}/merge',
  { needs: 'write', body: merging },
  async (call) => {
    const sha = await mergePull(call.gh, pullOf(call), call.actor, call.body);
    return { json: { sha, merged: true, message: 'Pull Request successfully merged' } };
  },
);
