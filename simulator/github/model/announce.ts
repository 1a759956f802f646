import { identity, type Json, renderAccount } from '../render/account.ts';
import { renderIssue } from '../render/issue.ts';
import { renderPull } from '../render/pull.ts';
import { renderOrganization, renderRepository } from '../render/repository.ts';
import { type Hub, installationOn, isPull } from './hub.ts';
import type { Account, Issue, Repository } from './types.ts';

/** Sends a webhook, with the fields that every event carries. */
export function announce(hub: Hub, repo: Repository, sender: Account, event: string, fields: Json): void {
  const [installation] = hub.apps.flatMap((app) => installationOn(hub, app, repo) ?? []);
  hub.sendWebhook(event, {
    ...fields,
    repository: renderRepository(hub, repo),
    organization: renderOrganization(hub, repo),
    sender: renderAccount(hub, sender),
    ...(installation && { installation: identity('II', installation.id) }),
  });
}

/** Sends an `issues` or a `pull_request` webhook, whichever this is. */
export async function announceChange(hub: Hub, issue: Issue, sender: Account, fields: Json): Promise<void> {
  if (isPull(issue)) {
    const pull = { number: issue.number, pull_request: await renderPull(hub, issue) };
    announce(hub, issue.repo, sender, 'pull_request', { ...fields, ...pull });
  } else {
    announce(hub, issue.repo, sender, 'issues', { ...fields, issue: renderIssue(hub, issue) });
  }
}
