import type { ChangedFile, Commit } from '../git/history.ts';
import type { Hub } from '../model/hub.ts';
import { protectionOf, rulesFor } from '../model/rules.ts';
import type { CommitStatus, Repository } from '../model/types.ts';
import { identity, type Json, renderAccount, timestamp } from './account.ts';
import { apiUrl, webUrl } from './repository.ts';
import { renderProtectionSummary } from './rules.ts';

export function commitLinks(hub: Hub, repo: Repository, sha: string): Json {
  return { sha, url: `${apiUrl(hub, repo)}/commits/${sha}`, html_url: `${webUrl(hub, repo)}/commit/${sha}` };
}

export function renderCommit(hub: Hub, repo: Repository, commit: Commit): Json {
  const { sha, author, committer, message, tree } = commit;
  const api = apiUrl(hub, repo);
  return {
    ...commitLinks(hub, repo, sha),
    node_id: `C_${sha}`,
    comments_url: `${api}/commits/${sha}/comments`,
    // No account has an e-mail address, so none is linked to a commit.
    ...{ author: null, committer: null },
    parents: commit.parents.map((parent) => commitLinks(hub, repo, parent)),
    commit: {
      ...{ author, committer, message, comment_count: 0 },
      url: `${api}/git/commits/${sha}`,
      tree: { sha: tree, url: `${api}/git/trees/${tree}` },
      verification: { verified: false, reason: 'unsigned', signature: null, payload: null, verified_at: null },
    },
  };
}

export function renderPushedCommit(hub: Hub, repo: Repository, commit: Commit): Json {
  return {
    id: commit.sha,
    tree_id: commit.tree,
    distinct: true,
    message: commit.message,
    timestamp: commit.committer.date,
    url: `${webUrl(hub, repo)}/commit/${commit.sha}`,
    author: commit.author,
    committer: commit.committer,
  };
}

export function renderFile(hub: Hub, repo: Repository, sha: string, file: ChangedFile): Json {
  const path = encodeURIComponent(file.filename);
  return {
    ...file,
    changes: file.additions + file.deletions,
    blob_url: `${webUrl(hub, repo)}/blob/${sha}/${path}`,
    raw_url: `${webUrl(hub, repo)}/raw/${sha}/${path}`,
    contents_url: `${apiUrl(hub, repo)}/contents/${path}?ref=${sha}`,
  };
}

export function renderRef(hub: Hub, repo: Repository, ref: string, sha: string): Json {
  const api = apiUrl(hub, repo);
  return {
    ref,
    node_id: `REF_${ref}`,
    url: `${api}/git/${encodeURI(ref)}`,
    object: { type: 'commit', sha, url: `${api}/git/commits/${sha}` },
  };
}

export function renderListedBranch(hub: Hub, repo: Repository, name: string, sha: string): Json {
  return {
    name,
    commit: { sha, url: `${apiUrl(hub, repo)}/commits/${sha}` },
    protected: rulesFor(repo, name).length > 0,
  };
}

export function renderBranch(hub: Hub, repo: Repository, name: string, tip: Commit): Json {
  const self = `${apiUrl(hub, repo)}/branches/${encodeURIComponent(name)}`;
  return {
    name,
    commit: renderCommit(hub, repo, tip),
    protected: rulesFor(repo, name).length > 0,
    protection: renderProtectionSummary(protectionOf(repo, name)),
    protection_url: `${self}/protection`,
    _links: { self, html: `${webUrl(hub, repo)}/tree/${encodeURIComponent(name)}` },
  };
}

export function renderStatus(hub: Hub, repo: Repository, status: CommitStatus): Json {
  return {
    ...identity('SC', status.id),
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: renderAccount(hub, status.creator),
    url: `${apiUrl(hub, repo)}/statuses/${status.sha}`,
    avatar_url: null,
    created_at: timestamp(status.at),
    updated_at: timestamp(status.at),
  };
}
