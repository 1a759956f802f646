import { identity, type Json, renderAccount } from '../render/account.ts';
import { renderIssue } from '../render/issue.ts';
import { renderPull } from '../render/pull.ts';
import { renderOrganization, renderRepository } from '../render/repository.ts';
import { type GitHub, installationOn, isPull } from './state.ts';
import type { Account, Issue, Repository } from './types.ts';

/** Sends a webhook, with the fields that every event carries. */
export function emit(gh: GitHub, repo: Repository, sender: Account, event: string, fields: Json): void {
  const [installation] = gh.apps.flatMap((app) => installationOn(gh, app, repo) ?? []);
  gh.sendWebhook(event, {
    ...fields,
    repository: renderRepository(gh, repo),
    organization: renderOrganization(gh, repo),
    sender: renderAccount(gh, sender),
    ...(installation && { installation: identity('II', installation.id) }),
  });
}

/** Sends an `issues` or a `pull_request` webhook, whichever this is. */
export async function emitChange(gh: GitHub, issue: Issue, sender: Account, fields: Json): Promise<void> {
  if (isPull(issue)) {
    const pull = { number: issue.number, pull_request: await renderPull(gh, issue) };
    emit(gh, issue.repo, sender, 'pull_request', { ...fields, ...pull });
  } else {
    emit(gh, issue.repo, sender, 'issues', { ...fields, issue: renderIssue(gh, issue) });
  }
}
