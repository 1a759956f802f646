import { join } from 'node:path';
import { Checkout } from '../adapters/git/checkout.ts';
import { inspectChange } from '../adapters/git/inspect.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import { issueName } from '../core/names.ts';
import { type Candidate, type IssueRecord, isLive, type LiveRecord } from '../core/record/record.ts';
import { recordChecks, rejectCandidate } from '../core/record/verdicts.ts';
import { keys } from '../core/store-keys.ts';
import { clipStart } from '../core/wording/text.ts';
import { fetchBase, MAX_HOLD_OUTPUT } from './base.ts';
import { type CandidateInput, stageCandidate } from './candidate.ts';
import { runCommands, staged } from './commands.ts';
import type { Job } from './job.ts';
import { whileWanted } from './record-watch.ts';
import type { Services } from './services.ts';

/** Judges a candidate by the default branch's policy, and writes the verdict to the record. */
export async function verify(services: Services, job: Job, { issue, sha }: CandidateInput): Promise<void> {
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
  const { config, store, sandbox, redactor } = services;
  const { record, candidate, mirror, scratch } = subject;
  const { sha } = candidate;
  const base = await fetchBase(services, job, record, mirror);
  if ('hold' in base) return ({ work }) => Object.assign(work, base);

  const { setup, verify: commands, protected_paths: protectedPaths } = base.policy;
  const { staging, exchange } = await stageCandidate(
    services,
    { mirror, remote: base.remote, scratch },
    record,
    candidate,
  );
  const { allowedPaths } = record.work;
  const rejection = await inspectChange(staging, candidate, {
    protectedPaths,
    allowedPaths,
    secrets: redactor.secrets(),
  });
  if (rejection) {
    return ({ work }) => {
      // A path that was allowed in the meantime calls for another look.
      if (work.allowedPaths.length !== allowedPaths.length) return;
      rejectCandidate(work, sha, { ...rejection, reason: redactor.scrub(rejection.reason) });
    };
  }
  if (commands.length === 0)
    return (current) => recordChecks(current, current.work, { sha, checks: [], output: '' }, config.budget);

  const env = { CONTROL_ISSUE: issueName(record) };
  const checkout = new Checkout({ folder: join(scratch, 'checkout'), exchange, sandbox, mirror, env });
  await checkout.checkOut(sha, record.work.branch, job.signal);
  const all = [...staged('setup', setup), ...staged('verify', commands)];
  const { checks, output, refused } = await runCommands(services, { checkout, scratch, signal: job.signal }, all);
  const log = [output.trimEnd(), refused].filter(Boolean).join('\n\n');
  await store.write(keys.verifyLog(record, sha), log);
  const outcome = { sha, checks, output: clipStart(log, MAX_HOLD_OUTPUT) };
  return (current) => recordChecks(current, current.work, outcome, config.budget);
}
