import { noop } from 'es-toolkit';
import { digestOf, readText } from '../../adapters/github/approved-text.ts';
import { unlessStatus } from '../../adapters/github/errors.ts';
import { ensureLabel, isStillAt, readEvents, readIssue } from '../../adapters/github/issues.ts';
import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { apiApprovalFor, unknownAgent } from '../../core/issue/approve.ts';
import { isActive } from '../../core/issue/record.ts';
import { type IssueRef, issueId, issueName, isTrigger, sameName } from '../../core/names.ts';
import { timingOf } from '../../core/step.ts';
import type { OpenRepository } from './find-issue.ts';
import { type Context, OperationError } from './operation.ts';

export function requireAgent({ config }: Context, agent: string | undefined): void {
  const problem = agent !== undefined && unknownAgent(agent, config.agents);
  if (problem) throw new OperationError(400, problem);
}

/**
 * Starts a run on the authority of `by`. That goes into the Issue's record, bound to the text as it is now, and the
 * label follows. One `id` approves once, however often it comes. An Issue that has a run keeps it.
 */
export async function approve(
  { config, records, temporal, statuses }: Context,
  { api, repoId, repo }: OpenRepository,
  number: number,
  { id, by, agent }: { id: string; by: string; agent?: string | undefined },
): Promise<{ issue: IssueRef; url: string; isNew: boolean }> {
  const issue = { repoId, repo, number };
  const found = await unlessStatus([404, 410], readIssue(api, number));
  if (!found) throw new OperationError(404, `${issueName(issue)} is not an Issue or a pull request on GitHub.`);
  if (!isStillAt(found, repo, number))
    throw new OperationError(404, `${issueName(issue)} was transferred, and is now ${found.html_url}.`);
  const kept = { issue, url: found.html_url, isNew: false };

  const events = await readEvents(api, number);
  const record = await records.load(issue);
  if (record.approvals.some(({ apiApproval }) => apiApproval === id)) return kept;
  if (found.state !== 'open') throw new OperationError(409, `${issueName(issue)} is closed. Reopen it first.`);

  const label = agent ? `${config.labels.trigger}:${agent}` : config.labels.trigger;
  const last = events.findLast((event) => event.label && sameName(event.label.name, label));
  const isLabelled = last?.event === 'labeled';
  const isOnItsWay = isLabelled && apiApprovalFor(record, last.id, last.created_at) !== undefined;
  // The record may not know yet that the label was removed, or the workflow terminated.
  const isRunning =
    isActive(record) &&
    found.labels.some((name) => isTrigger(name, config.labels)) &&
    (await statuses.find(issueId(issue)))?.phase !== 'stopped';
  const isNew = !isOnItsWay && !isRunning;
  if (isNew) {
    const { title, body } = await readText(api, number, found.pull_request !== undefined);
    const given = { id, by, at: new Date().toISOString(), digest: digestOf(title, body) };
    await records.apply(issue, { type: 'approved-by-api', approval: { ...given, afterEvent: events.at(-1)?.id ?? 0 } });
    // Only a new event is a new approval.
    if (isLabelled) await ensureLabel(api, number, label, false);
    await ensureLabel(api, number, label, true);
  }
  // The approval stands either way, and the next poll finds the label.
  await wakeIssue(temporal, issue, timingOf(config), 'API approval').catch(noop);
  return { ...kept, isNew };
}
