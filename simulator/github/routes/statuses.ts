import { z } from 'zod';
import { readCommit } from '../git/history.ts';
import { page, pageQuery, type Route, repoRoute } from '../http/route.ts';
import { currentStatuses, statusesOn } from '../model/check-results.ts';
import { found, HttpError } from '../model/errors.ts';
import { emit } from '../model/events.ts';
import { branchesOf, fullName, now, recordWrite } from '../model/state.ts';
import type { CommitStatus } from '../model/types.ts';
import { renderCommit, renderListedBranch, renderStatus } from '../render/commit.ts';
import { apiUrl, renderRepository } from '../render/repository.ts';

const posting = z.strictObject({
  state: z.enum(['error', 'failure', 'pending', 'success']),
  context: z.string().default('default'),
  description: z.string().max(140).nullable().default(null),
  target_url: z.url().nullable().default(null),
});

function combinedState(statuses: CommitStatus[]): string {
  const states = statuses.map(({ state }) => state);
  if (states.includes('error') || states.includes('failure')) return 'failure';
  return states.length === 0 || states.includes('pending') ? 'pending' : 'success';
}

export const statusRoutes: Route[] = [
  repoRoute('POST /statuses/{sha}', { needs: 'write', body: posting }, async (call) => {
    const { gh, repo, actor } = call;
    const { sha = '' } = call.params;
    if ((await repo.git.resolve(sha)) !== sha) throw new HttpError(422, `No commit found for SHA: ${sha}`);
    const { target_url: targetUrl, state, context, description } = call.body;
    const status = { id: gh.nextId(), sha, state, context, description, targetUrl, creator: actor, at: now() };
    repo.statuses.push(status);
    recordWrite(gh, repo, actor, { kind: 'status.created', id: status.id, sha, name: context, text: state });

    const json = renderStatus(gh, repo, status);
    const commit = renderCommit(gh, repo, await readCommit(repo.git, sha));
    const tips = branchesOf(repo).filter((branch) => branch.sha === sha);
    const branches = tips.map(({ name }) => renderListedBranch(gh, repo, name, sha));
    emit(gh, repo, actor, 'status', { ...json, sha, name: fullName(repo), commit, branches });
    return { status: 201, json };
  }),

  repoRoute('GET /commits/{ref}/statuses', { query: pageQuery }, async (call) => {
    const sha = found(await call.repo.git.resolve(call.params.ref ?? ''));
    return page(call, statusesOn(call.repo, sha), (status) => renderStatus(call.gh, call.repo, status));
  }),

  repoRoute('GET /commits/{ref}/status', { query: pageQuery }, async (call) => {
    const { gh, repo } = call;
    const sha = found(await repo.git.resolve(call.params.ref ?? ''));
    const latest = currentStatuses(repo, sha);
    const { json: statuses, headers } = page(call, latest, (status) => renderStatus(gh, repo, status));
    const commit_url = `${apiUrl(gh, repo)}/commits/${sha}`;
    const summary = { state: combinedState(latest), sha, total_count: latest.length, statuses };
    return {
      headers,
      json: { ...summary, repository: renderRepository(gh, repo), commit_url, url: `${commit_url}/status` },
    };
  }),
];
