import type { ChangedFile, Commit, Signature } from '../git/history.ts';
import { protectionOf, rulesFor } from '../model/rules.ts';
import { noreplyAddress } from '../model/signatures.ts';
import type { GitHub } from '../model/state.ts';
import type { CommitStatus, Repository } from '../model/types.ts';
import { identity, type Json, lifetime, renderAccount } from './account.ts';
import { apiUrl, webUrl } from './repository.ts';
import { renderProtectionSummary } from './rules.ts';

export function commitLinks(gh: GitHub, repo: Repository, sha: string): Json {
  return { sha, url: `${apiUrl(gh, repo)}/commits/${sha}`, html_url: `${webUrl(gh, repo)}/commit/${sha}` };
}

/** An account has no other address than the one that GitHub gives it. */
function accountWith(gh: GitHub, { email }: Signature): Json | null {
  const account = gh.accounts.find((each) => noreplyAddress(each) === email);
  return account ? renderAccount(gh, account) : null;
}

export function renderCommit(gh: GitHub, repo: Repository, commit: Commit): Json {
  const { sha, author, committer, message, tree } = commit;
  const api = apiUrl(gh, repo);
  return {
    ...commitLinks(gh, repo, sha),
    node_id: `C_${sha}`,
    comments_url: `${api}/commits/${sha}/comments`,
    ...{ author: accountWith(gh, author), committer: accountWith(gh, committer) },
    parents: commit.parents.map((parent) => commitLinks(gh, repo, parent)),
    commit: {
      ...{ author, committer, message, comment_count: 0 },
      url: `${api}/git/commits/${sha}`,
      tree: { sha: tree, url: `${api}/git/trees/${tree}` },
      verification: { verified: false, reason: 'unsigned', signature: null, payload: null, verified_at: null },
    },
  };
}

export function renderPushedCommit(gh: GitHub, repo: Repository, commit: Commit): Json {
  return {
    id: commit.sha,
    tree_id: commit.tree,
    distinct: true,
    message: commit.message,
    timestamp: commit.committer.date,
    url: `${webUrl(gh, repo)}/commit/${commit.sha}`,
    author: commit.author,
    committer: commit.committer,
  };
}

export function renderFile(gh: GitHub, repo: Repository, sha: string, file: ChangedFile): Json {
  const path = encodeURIComponent(file.filename);
  return {
    ...file,
    changes: file.additions + file.deletions,
    blob_url: `${webUrl(gh, repo)}/blob/${sha}/${path}`,
    raw_url: `${webUrl(gh, repo)}/raw/${sha}/${path}`,
    contents_url: `${apiUrl(gh, repo)}/contents/${path}?ref=${sha}`,
  };
}

export function renderRef(gh: GitHub, repo: Repository, ref: string, sha: string): Json {
  const api = apiUrl(gh, repo);
  return {
    ref,
    node_id: `REF_${ref}`,
    url: `${api}/git/${encodeURI(ref)}`,
    object: { type: 'commit', sha, url: `${api}/git/commits/${sha}` },
  };
}

export function renderListedBranch(gh: GitHub, repo: Repository, name: string, sha: string): Json {
  return {
    name,
    commit: { sha, url: `${apiUrl(gh, repo)}/commits/${sha}` },
    protected: rulesFor(repo, name).length > 0,
  };
}

export function renderBranch(gh: GitHub, repo: Repository, name: string, tip: Commit): Json {
  const self = `${apiUrl(gh, repo)}/branches/${encodeURIComponent(name)}`;
  return {
    ...renderListedBranch(gh, repo, name, tip.sha),
    commit: renderCommit(gh, repo, tip),
    protection: renderProtectionSummary(protectionOf(repo, name)),
    protection_url: `${self}/protection`,
    _links: { self, html: `${webUrl(gh, repo)}/tree/${encodeURIComponent(name)}` },
  };
}

export function renderStatus(gh: GitHub, repo: Repository, status: CommitStatus): Json {
  return {
    ...identity('SC', status.id),
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: renderAccount(gh, status.creator),
    url: `${apiUrl(gh, repo)}/statuses/${status.sha}`,
    avatar_url: null,
    ...lifetime(status.at),
  };
}
