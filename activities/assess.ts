import { shortDigest } from '../adapters/digest.ts';
import { unlessStatus } from '../adapters/github/errors.ts';
import { readRepository } from '../adapters/github/repository.ts';
import { saveMessage } from '../adapters/store/messages.ts';
import { parseCommand } from '../core/commands.ts';
import { decide } from '../core/decide.ts';
import { commentId } from '../core/issue/acknowledgements.ts';
import { newApproval, taskId } from '../core/issue/approve.ts';
import { leftOutOf } from '../core/issue/conversation.ts';
import { basisOf } from '../core/issue/intake.ts';
import { hasStarted } from '../core/issue/participants.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import { unreadBy } from '../core/issue/without-run.ts';
import type { Command } from '../core/messages.ts';
import { type IssueRef, issueOfBranch } from '../core/names.ts';
import type { Snapshot } from '../core/snapshot.ts';
import { type Assessment, timingOf } from '../core/step.ts';
import { acknowledgeAll } from './acknowledge.ts';
import { announceIssue, type NotifyPorts } from './announce.ts';
import { gatherContext } from './context.ts';
import { featureDetails } from './features.ts';
import { issueStatus } from './issue-status.ts';
import type { Job } from './job.ts';
import { journalDecision } from './journal-decision.ts';
import { type Ports, wake, withFormerAgents } from './ports.ts';
import { priceOldAttempts } from './prices.ts';
import { updateWatch } from './pull/watch.ts';
import { type ReadPorts, readGitHub, unlessAccessLost } from './read-github.ts';

type AssessPorts = ReadPorts & NotifyPorts & Ports<'records' | 'formerAgents'>;

export interface AssessInput {
  issue: IssueRef;
  workflow: string;
  orders: Command[];
  /** A step is running, so the reading must not wait for the quota. */
  busy: boolean;
  /** Nothing woke the workflow: its wait is over. */
  isTimer?: boolean;
}

/** Reads GitHub, brings the record up to date, and names the next step. */
export async function assess(ports: AssessPorts, job: Job, input: AssessInput): Promise<Assessment> {
  const { issue, workflow, orders: commands, busy, isTimer } = input;
  const { config, records } = busy ? withFormerAgents(ports) : ports;
  const before = await records.load(issue);
  const listedName = await findListedName(ports, job, before);
  const snapshot = listedName
    ? await unlessAccessLost(ports, ports.github(before.repo, job), listedName, () =>
        readGitHub(ports, job, before, { canWait: !busy && !hasStarted(before), isTimer }),
      )
    : { gone: `${before.repo} is not among the operator's repos.` };
  if (!('gone' in snapshot)) {
    const owner = issueOfBranch(snapshot.subject?.branch ?? '');
    const owners = owner === undefined ? undefined : await records.find({ ...issue, number: owner });
    if (owners) snapshot.comments = unreadBy(owners, issue.number, snapshot.comments);
    await gatherContext(ports, job, before, snapshot);
    await saveTexts(ports, before, snapshot, commands);
  }
  await priceOldAttempts(ports, before);

  const reading = { snapshot, commands, workflow, basis: basisOf(before) };
  const { record, stale } = await records.apply(issue, { type: 'observed', ...reading }, job);
  if (stale) throw new Error('A newer reading or approval of the Issue came between.');
  const hasRun = record.run.state !== 'unapproved';
  const isWatchNew = await updateWatch(ports, record, snapshot);
  const { step, ...decided } = decide(snapshot, record, config, Date.now());
  // An event that came between the reading and the new watch woke nobody. After a step, its end brings a new reading.
  if (isWatchNew && step.name === 'wait') await wake(ports, record, 'watched commits changed');
  // A failure must not hold up a step, whose end brings another try.
  const isIdle = step.name === 'wait' || step.name === 'end';
  if (!('gone' in snapshot))
    await acknowledgeAll(ports, job, record).catch((error: unknown) => isIdle && Promise.reject(error));
  const status = issueStatus(
    ports,
    record,
    'gone' in snapshot ? { title: record.work.title, url: '' } : snapshot,
    decided,
  );
  const since = await journalDecision(ports, { before, record, snapshot, step, status, workflow, commands });
  // The Issue can no longer be commented on, but receivers must still be told that it stopped.
  if ('gone' in snapshot && hasRun) await announceIssue(ports, job, record, status);
  return {
    step,
    status,
    since,
    issue: { ...issue, repo: record.repo },
    repoNames: [record.repo, listedName ?? record.repo],
    timing: timingOf(config),
    reports: hasRun && !('gone' in snapshot),
    revision: shortDigest([featureDetails(record), leftOutOf(record.work.messages)]),
    pullOpen: record.work.delivery.state === 'open' && !record.adopted,
  };
}

/** After a rename, control.yaml may have the new name before the record or a poll has seen it. */
async function findListedName(ports: AssessPorts, job: Job, record: IssueRecord): Promise<string | undefined> {
  const { served, github } = ports;
  const listed = await served.listedName(record.repoId, record.repo);
  if (listed || record.run.state === 'unapproved') return listed;
  const repo = await unlessStatus([403, 404], readRepository(github(record.repo, job)));
  return repo?.id === record.repoId ? served.listedName(repo.id, repo.name) : undefined;
}

/** The texts go to the store before the record names them. */
async function saveTexts(
  ports: AssessPorts,
  record: IssueRecord,
  snapshot: Snapshot,
  commands: Command[],
): Promise<void> {
  const { store, redactor } = ports;
  const save = (id: string, text: string): Promise<void> => saveMessage(store, record, id, redactor.scrub(text));
  const { text } = snapshot;
  const labeling = newApproval(record, snapshot.labelings);
  if (labeling && text && !text.editedBy) await save(taskId(text, labeling), `${text.title}\n\n${text.body}`);
  for (const comment of snapshot.comments.filter(({ trusted }) => trusted)) {
    const command = parseCommand(comment.body);
    if (!command || command.name === 'tell') await save(commentId(comment), command?.text ?? comment.body);
  }
  for (const feedback of snapshot.about?.feedback ?? []) await save(feedback.id, feedback.text);
  for (const command of commands) if (command.text) await save(command.id, command.text);
}
