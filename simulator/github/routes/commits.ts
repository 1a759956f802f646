import { compare } from '../git/comparison.ts';
import { changedFiles, listCommits, readCommit } from '../git/history.ts';
import { page, pageQuery } from '../http/paging.ts';
import { type Route, repoRoute } from '../http/route.ts';
import { found, HttpError } from '../model/errors.ts';
import { renderCommit, renderFile } from '../render/commit.ts';
import { apiUrl, webUrl } from '../render/repository.ts';

const MAX_FILES = 300;

function relation(ahead: number, behind: number): string {
  if (ahead > 0) return behind > 0 ? 'diverged' : 'ahead';
  return behind > 0 ? 'behind' : 'identical';
}

export const commitRoutes: Route[] = [
  repoRoute('GET /repos/{owner}/{repo}/commits/{ref}', {}, async ({ gh, repo, params: { ref = '' } }) => {
    const sha = await repo.git.resolve(ref);
    if (!sha) throw new HttpError(422, `No commit found for SHA: ${ref}`);
    const commit = await readCommit(repo.git, sha);
    const changed = await changedFiles(repo.git, commit.parents[0], sha);
    const files = changed.slice(0, MAX_FILES).map((file) => renderFile(gh, repo, sha, file));
    return { json: { ...renderCommit(gh, repo, commit), files } };
  }),

  repoRoute('GET /repos/{owner}/{repo}/compare/{basehead}', { query: pageQuery }, async (call) => {
    const { gh, repo } = call;
    const [baseName = '', headName = ''] = (call.params.basehead ?? '').split('...');
    const base = found(await repo.git.resolve(baseName));
    const head = found(await repo.git.resolve(headName));
    const { mergeBase, commits, files } = await compare(repo, base, head);
    const ancestor = found(mergeBase, `No common ancestor between ${baseName} and ${headName}.`);
    const behind = (await listCommits(repo.git, `${head}..${base}`)).length;
    // Unpaged, a comparison holds up to 250 commits.
    const query = call.url.search ? call.query : { page: 1, per_page: 250 };
    const listed = page({ ...call, query }, commits, (commit) => renderCommit(gh, repo, commit));
    const link = `${webUrl(gh, repo)}/compare/${base}...${head}`;
    const json = {
      ...{ status: relation(commits.length, behind), ahead_by: commits.length, behind_by: behind },
      base_commit: renderCommit(gh, repo, await readCommit(repo.git, base)),
      merge_base_commit: renderCommit(gh, repo, await readCommit(repo.git, ancestor)),
      total_commits: commits.length,
      commits: listed.json,
      // Only the first page lists the files.
      files: files.slice(0, query.page === 1 ? MAX_FILES : 0).map((file) => renderFile(gh, repo, head, file)),
      url: `${apiUrl(gh, repo)}/compare/${base}...${head}`,
      ...{ html_url: link, permalink_url: link, diff_url: `${link}.diff`, patch_url: `${link}.patch` },
    };
    return { json, headers: listed.headers };
  }),
];
