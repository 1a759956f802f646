import { inspectChange } from '../adapters/git/inspect.ts';
import { forkPointIfAny, measureFrom } from '../adapters/git/measure.ts';
import { withMarkers } from '../adapters/git/merge.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import { LfsObjects } from '../adapters/store/lfs-objects.ts';
import type { Built } from '../adapters/workspaces/build.ts';
import { failureIn } from '../adapters/workspaces/commands.ts';
import { ensureOutcome } from '../core/contract/outcome.ts';
import { type IssueRecord, isLive, type LiveRecord } from '../core/record/record.ts';
import { recordChecks, rejectCandidate } from '../core/record/verdicts.ts';
import { type Candidate, MAX_HOLD_OUTPUT, type Verdict } from '../core/record/work.ts';
import { isSameFailure } from '../core/same-failure.ts';
import { keys } from '../core/store-keys.ts';
import { fileList } from '../core/wording/checks.ts';
import { clipStart } from '../core/wording/text.ts';
import type { CommitInput } from '../core/workflow-inputs.ts';
import { fetchBase } from './base.ts';
import { checkBase } from './base-check.ts';
import { stageCandidate } from './candidate.ts';
import { type CheckPlace, checkCommit, commandsFor } from './commands.ts';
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
  const { staging } = await stageCandidate(services, { mirror, remote: base.remote, scratch }, record, candidate);
  const allowedPaths = record.work.allowedPaths.map(({ path }) => path);
  const rejection = await inspectChange(staging, candidate, {
    protectedPaths,
    allowedPaths,
    unmarked: record.work.unmarked ?? [],
    secrets: redactor.secrets(),
    lfs: new LfsObjects(store, record),
  });
  if (rejection) {
    return ({ work }) => {
      // A path that was allowed in the meantime calls for another look.
      if (work.allowedPaths.length !== allowedPaths.length) return;
      rejectCandidate(work, sha, { ...rejection, reason: redactor.scrub(rejection.reason) });
    };
  }

  const unresolved = await withMarkers(staging, sha, record.work.conflicts ?? []);
  const place = { record, base, staging, scratch };
  const fork = await forkPointIfAny(staging, base.head, sha);
  const { commands, skipped } = await commandsFor(base.policy, staging, fork, sha);
  const run = unresolved.length > 0 ? markersLeft(unresolved) : await checkCommit(services, place, sha, commands);
  const log = [run.output.trimEnd(), run.advice].filter(Boolean).join('\n\n');
  await store.write(keys.verifyLog(record, sha), log);
  const measure = await measureFrom(staging, fork, sha, base.policy.route);
  const found = {
    ...{ sha, checks: run.checks, measure, policyFrom: base.head, output: clipStart(log, MAX_HOLD_OUTPUT) },
    skipped: skipped.length > 0 ? skipped.map((command) => redactor.line(command, 200)) : undefined,
    altered: fileList(run.altered.map((path) => redactor.scrub(path))),
    onBase:
      fork && unresolved.length === 0
        ? await compareWithBase(services, place, { sha, fork, commands }, run)
        : undefined,
  };
  const prevention = !failureIn(run) && measure.facts && (await reproduce(services, place, sha));
  return (current) => {
    recordChecks(current, current.work, found, config.budget);
    if (prevention) ensureOutcome(current).prevention = prevention;
  };
}

/** After a command of `verify` has failed, runs it on the commit of the base that the change is built on. */
async function compareWithBase(
  services: Services,
  place: CheckPlace,
  { sha, fork, commands }: { sha: string; fork: string; commands: string[] },
  run: Built,
): Promise<Verdict['onBase']> {
  if (failureIn(run)?.stage !== 'verify') return undefined;
  const reached = commands.slice(0, run.checks.filter(({ stage }) => stage === 'verify').length);
  const onBase = await checkBase(services, place, fork, reached);
  if (!onBase) return undefined;
  const { passed, outcome, output } = onBase;
  if (!passed) await services.store.write(keys.baseLog(place.record, sha), output);
  return { sha: fork, passed, outcome, isSameFailure: !passed && isSameFailure(output, run.output) };
}

function markersLeft(paths: string[]): Built {
  const check = {
    stage: 'verify',
    command: 'the search for conflict markers',
    outcome: 'found some',
    passed: false,
  } as const;
  return { checks: [check], output: `Conflict markers are left in:\n${paths.join('\n')}`, advice: '', altered: [] };
}
