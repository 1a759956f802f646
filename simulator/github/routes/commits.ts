import { posix } from 'node:path';
import { z } from 'zod';
import { compare } from '../git/comparison.ts';
import { changedFiles, listCommits, readCommit } from '../git/history.ts';
import { page, pageQuery, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, HttpError } from '../model/errors.ts';
import { updateRef } from '../model/refs.ts';
import { noreplyAddress } from '../model/signatures.ts';
import { branchTip } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import type { Json } from '../render/account.ts';
import { commitLinks, renderCommit, renderFile } from '../render/commit.ts';
import { apiUrl, webUrl } from '../render/repository.ts';

const MAX_FILES = 300;

function relation(ahead: number, behind: number): string {
  if (ahead > 0) return behind > 0 ? 'diverged' : 'ahead';
  return behind > 0 ? 'behind' : 'identical';
}

const newCommit = z.strictObject({ message: z.string().min(1), tree: z.string(), parents: z.array(z.string()) });

export const commitRoutes: Route[] = [
  // GitHub signs it only for an App.
  repoRoute('POST /git/commits', { needs: 'write', body: newCommit }, async ({ gh, repo, caller, actor, body }) => {
    const sha = await repo.git
      .commit(body.tree, body.parents, body.message, actor.login, noreplyAddress(actor))
      .catch(() => {
        throw new HttpError(422, 'Tree SHA does not exist');
      });
    const verified = caller.token !== undefined;
    if (verified) repo.signedCommits.add(sha);
    const { author, committer, message, tree, parents } = await readCommit(repo.git, sha);
    const json = {
      ...commitLinks(gh, repo, sha),
      ...{ node_id: `C_${sha}`, author, committer, message },
      tree: { sha: tree, url: `${apiUrl(gh, repo)}/git/trees/${tree}` },
      parents: parents.map((parent) => commitLinks(gh, repo, parent)),
      verification: {
        verified,
        reason: verified ? 'valid' : 'unsigned',
        signature: null,
        payload: null,
        verified_at: null,
      },
    };
    return { status: 201, json };
  }),

  repoRoute('GET /commits/{ref}', {}, async ({ gh, repo, params: { ref = '' } }) => {
    const sha = await repo.git.resolve(ref);
    if (!sha) throw new HttpError(422, `No commit found for SHA: ${ref}`);
    const commit = await readCommit(repo.git, sha);
    const changed = await changedFiles(repo.git, commit.parents[0], sha);
    const files = changed.slice(0, MAX_FILES).map((file) => renderFile(gh, repo, sha, file));
    return { json: { ...renderCommit(gh, repo, commit), files } };
  }),

  repoRoute('GET /compare/{basehead}', { query: pageQuery }, async (call) => {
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

interface Entry {
  mode: string;
  type: string;
  sha: string;
  size: number;
  path: string;
}

const ENTRY_TYPES: Record<string, string> = { blob: 'file', tree: 'dir', commit: 'submodule' };

const version = z.strictObject({ ref: z.string().optional() });
const upload = z.strictObject({
  message: z.string().min(1),
  content: z.base64(),
  sha: z.string().optional(),
  branch: z.string().optional(),
});

/** The entry at a path or, when the path ends in a slash, the entries under it. */
async function entriesAt(repo: Repository, commit: string, path: string): Promise<Entry[]> {
  const env = { GIT_LITERAL_PATHSPECS: '1' };
  const { output } = await repo.git.attempt(['ls-tree', '-z', '--long', commit, '--', path], { env });
  return [...output.toString().matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)\0/g)].map(
    ([, mode = '', type = '', sha = '', size, path = '']) => ({ mode, type, sha, size: Number(size) || 0, path }),
  );
}

function renderEntry({ gh, repo }: RepoCall, { type, sha, size, path }: Entry): Json {
  const url = `${apiUrl(gh, repo)}/contents/${encodeURIComponent(path)}`;
  const git_url = `${apiUrl(gh, repo)}/git/${type}s/${sha}`;
  return {
    ...{ type: ENTRY_TYPES[type], name: posix.basename(path), path, sha, size },
    ...{ url, git_url, html_url: null, download_url: null, _links: { self: url, git: git_url, html: null } },
  };
}

export const contentRoutes: Route[] = [
  repoRoute('GET /contents/{path}', { query: version }, async (call) => {
    const { repo } = call;
    const { ref = repo.defaultBranch } = call.query;
    const commit = found(await repo.git.resolve(ref), `No commit found for the ref ${ref}`);
    const path = (call.params.path ?? '').replace(/\/$/, '');
    const entry = path ? found((await entriesAt(repo, commit, path))[0]) : undefined;
    if (entry?.type !== 'blob') {
      const children = await entriesAt(repo, commit, `${path || '.'}/`);
      return { json: children.map((child) => renderEntry(call, child)) };
    }
    const content = await repo.git.bytes(['cat-file', 'blob', entry.sha]);
    if (call.headers.accept?.includes('raw')) return { raw: content };
    return { json: { ...renderEntry(call, entry), encoding: 'base64', content: content.toString('base64') } };
  }),

  repoRoute('PUT /contents/{path}', { needs: 'write', body: upload }, async (call) => {
    const { gh, repo, actor, body } = call;
    const { path = '' } = call.params;
    const { branch = repo.defaultBranch } = body;
    const tip = found(branchTip(repo, branch), `Branch ${branch} not found`);
    const [old] = await entriesAt(repo, tip, path);
    if (old && !body.sha) throw new HttpError(422, `Invalid request. "sha" wasn't supplied.`);
    if (old && old.sha !== body.sha) throw new HttpError(409, `${path} does not match ${body.sha}`);
    const content = Buffer.from(body.content, 'base64');
    const tree = await repo.git.treeWithFile(tip, path, content, old?.mode ?? '100644').catch(() => {
      throw new HttpError(422, `${path} is not a valid path for a file`);
    });
    const sha = await repo.git.commit(tree, [tip], body.message, actor.login);
    await updateRef(gh, repo, actor, `refs/heads/${branch}`, sha);
    const { name, sha: blob, size, url } = renderEntry(call, found((await entriesAt(repo, sha, path))[0]));
    const commit = { ...commitLinks(gh, repo, sha), message: body.message };
    return { status: old ? 200 : 201, json: { content: { type: 'file', name, path, sha: blob, size, url }, commit } };
  }),
];
