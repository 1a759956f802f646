import { inspectChange } from '../adapters/git/inspect.ts';
import { measureChange } from '../adapters/git/measure.ts';
import { withMarkers } from '../adapters/git/merge.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import { ensureOutcome } from '../core/contract/outcome.ts';
import { type IssueRecord, isLive, type LiveRecord } from '../core/record/record.ts';
import { recordChecks, rejectCandidate } from '../core/record/verdicts.ts';
import { type Candidate, MAX_HOLD_OUTPUT } from '../core/record/work.ts';
import { keys } from '../core/store-keys.ts';
import { clipStart } from '../core/wording/text.ts';
import type { CommitInput } from '../core/workflow-inputs.ts';
import { fetchBase } from './base.ts';
import { stageCandidate } from './candidate.ts';
import { type CommandsRun, checkCommit } from './commands.ts';
import { reproduce } from './contract/reproduce.ts';
import type { Job } from './job.ts';
import { needsReplay } from './pull/withdrawal.ts';
import { whileWanted } from './record-watch.ts';
import type { Services } from './services.ts';

/** Judges a candidate by the base branch's policy, and writes the verdict to the record. */
export async function verify(services: Services, job: Job, { issue, sha }: CommitInput): Promise<void> {
  const { records, mirrors, host } = services;
  const isWanted = (record: IssueRecord): record is LiveRecord =>
    isLive(record) && record.work.candidate?.sha === sha && record.work.verdict?.sha !== sha;
  const record = await records.load(issue);
  if (!isWanted(record) || !record.work.candidate) return;
  const { candidate } = record.work;

  const finding = await whileWanted(services, record, isWanted, ({ unwanted }) => {
    const watched = { ...job, signal: AbortSignal.any([job.signal, unwanted]) };
    return mirrors.using(issue.repoId, (mirror) =>
      host.withScratch((scratch) => judge(services, watched, { record, candidate, mirror, scratch })),
    );
  });
  if (finding) await records.update(issue, (current) => isWanted(current) && finding(current));
}

interface Subject {
  record: LiveRecord;
  candidate: Candidate;
  mirror: Mirror;
  scratch: string;
}

async function judge(services: Services, job: Job, subject: Subject): Promise<(record: LiveRecord) => void> {
  const { config, store, redactor } = services;
  const { record, candidate, mirror, scratch } = subject;
  const { sha } = candidate;
  const base = await fetchBase(services, job, record, mirror);
  if ('hold' in base) return ({ work }) => Object.assign(work, base);
  if (await needsReplay(services, record, mirror, base)) return ({ work }) => Object.assign(work, { replayDue: true });

  const { protected_paths: protectedPaths } = base.policy;
  const { staging, exchange } = await stageCandidate(
    services,
    { mirror, remote: base.remote, scratch },
    record,
    candidate,
  );
  const allowedPaths = record.work.allowedPaths.map(({ path }) => path);
  const rejection = await inspectChange(staging, candidate, {
    protectedPaths,
    allowedPaths,
    unmarked: record.work.unmarked ?? [],
    secrets: redactor.secrets(),
  });
  if (rejection) {
    return ({ work }) => {
      // A path that was allowed in the meantime calls for another look.
      if (work.allowedPaths.length !== allowedPaths.length) return;
      rejectCandidate(work, sha, { ...rejection, reason: redactor.scrub(rejection.reason) });
    };
  }

  const unresolved = await withMarkers(staging, sha, record.work.conflicts ?? []);
  const place = { record, mirror, scratch, exchange, signal: job.signal };
  const { checks, output, refused } =
    unresolved.length > 0 ? markersLeft(unresolved) : await checkCommit(services, place, sha, base.policy);
  const log = [output.trimEnd(), refused].filter(Boolean).join('\n\n');
  await store.write(keys.verifyLog(record, sha), log);
  const measure = await measureChange(staging, base.head, sha, base.policy.route);
  const found = { sha, checks, measure, policyFrom: base.head, output: clipStart(log, MAX_HOLD_OUTPUT) };
  const hasPassed = checks.every(({ passed }) => passed);
  const prevention = hasPassed && measure.facts && (await reproduce(services, { ...place, staging }, base, sha));
  return (current) => {
    recordChecks(current, current.work, found, config.budget);
    if (prevention) ensureOutcome(current).prevention = prevention;
  };
}

function markersLeft(paths: string[]): CommandsRun {
  const check = {
    stage: 'verify',
    command: 'the search for conflict markers',
    outcome: 'found some',
    passed: false,
  } as const;
  return { checks: [check], output: `Conflict markers are left in:\n${paths.join('\n')}`, refused: '' };
}
