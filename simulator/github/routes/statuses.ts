import { z } from 'zod';
import { readCommit } from '../git/history.ts';
import { page, pageQuery } from '../http/paging.ts';
import { type Route, repoRoute } from '../http/route.ts';
import { announce } from '../model/announce.ts';
import { standingStatuses, statusesOn } from '../model/check-results.ts';
import { branchesOf, fullName, now, recordWrite } from '../model/hub.ts';
import { found, Refusal } from '../model/refusal.ts';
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
  repoRoute('POST /repos/{owner}/{repo}/statuses/{sha}', { needs: 'write', body: posting }, async (call) => {
    const { hub, repo, actor } = call;
    const { sha = '' } = call.params;
    if ((await repo.git.resolve(sha)) !== sha) throw new Refusal(422, `No commit found for SHA: ${sha}`);
    const { target_url: targetUrl, ...fields } = call.body;
    const status = { id: hub.nextId(), sha, ...fields, targetUrl, creator: actor, at: now() };
    repo.statuses.push(status);
    recordWrite(hub, repo, actor, {
      kind: 'status.created',
      id: status.id,
      sha,
      name: status.context,
      text: status.state,
    });

    const json = renderStatus(hub, repo, status);
    const commit = renderCommit(hub, repo, await readCommit(repo.git, sha));
    const tips = branchesOf(repo).filter((branch) => branch.sha === sha);
    const branches = tips.map(({ name }) => renderListedBranch(hub, repo, name, sha));
    announce(hub, repo, actor, 'status', { ...json, sha, name: fullName(repo), commit, branches });
    return { status: 201, json };
  }),

  repoRoute('GET /repos/{owner}/{repo}/commits/{ref}/statuses', { query: pageQuery }, async (call) => {
    const sha = found(await call.repo.git.resolve(call.params.ref ?? ''));
    return page(call, statusesOn(call.repo, sha), (status) => renderStatus(call.hub, call.repo, status));
  }),

  repoRoute('GET /repos/{owner}/{repo}/commits/{ref}/status', { query: pageQuery }, async (call) => {
    const { hub, repo } = call;
    const sha = found(await repo.git.resolve(call.params.ref ?? ''));
    const latest = standingStatuses(repo, sha);
    const { json: statuses, headers } = page(call, latest, (status) => renderStatus(hub, repo, status));
    const commit_url = `${apiUrl(hub, repo)}/commits/${sha}`;
    const summary = { state: combinedState(latest), sha, total_count: latest.length, statuses };
    return {
      headers,
      json: { ...summary, repository: renderRepository(hub, repo), commit_url, url: `${commit_url}/status` },
    };
  }),
];
