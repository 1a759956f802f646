import { pick } from 'es-toolkit';
import { inspectChange } from '../adapters/git/inspect.ts';
import { forkPointIfAny, measureFrom } from '../adapters/git/measure.ts';
import { withMarkers } from '../adapters/git/merge.ts';
import { saveDiff } from '../adapters/store/diffs.ts';
import { LfsObjects } from '../adapters/store/lfs-objects.ts';
import type { Built } from '../adapters/workspaces/build.ts';
import { failureIn } from '../adapters/workspaces/commands.ts';
import { messageOf } from '../core/errors.ts';
import { pathsToKeepTo } from '../core/features.ts';
import type { Findings, VerifyEvent } from '../core/issue/events.ts';
import { type IssueRecord, isActive } from '../core/issue/record.ts';
import { type Candidate, type Examination, MAX_BLOCKER_OUTPUT, type Verdict } from '../core/issue/state.ts';
import { awaitingVerdict } from '../core/issue/verification.ts';
import { isSameFailure } from '../core/same-failure.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../core/step.ts';
import { keys } from '../core/store-keys.ts';
import { fileList } from '../core/wording/checks.ts';
import { clipStart } from '../core/wording/text.ts';
import { stageCandidate } from './candidate.ts';
import { CheckOutputs, logOf } from './check-outputs.ts';
import { type CheckContext, type CheckPorts, checkBase, commandsFor } from './checks.ts';
import { diffBetween } from './diff.ts';
import { saveRequests, withAgentsReason } from './evidence/ask-agent.ts';
import { examineOwn } from './evidence/examine.ts';
import { runAndRead } from './evidence/run.ts';
import { chooseVerifiers, type PlanEvent, planBeforeVerifying, reproduce } from './features.ts';
import type { Job } from './job.ts';
import { type BasePorts, type OnBase, withBase } from './origin.ts';
import type { Ports } from './ports.ts';
import { needsReplay } from './pull/withdrawal.ts';
import { whileWanted } from './record-watch.ts';
import { failingHook } from './task-hook.ts';

type VerifyPorts = BasePorts & CheckPorts & Ports<'records' | 'mirrors' | 'log'>;

const PATHS_TO_ALLOW = 10;

/** Checks a candidate against the base branch's policy, and writes the verdict to the record. */
export async function verify(ports: VerifyPorts, job: Job, { issue, sha }: CommitInput): Promise<StepEnd> {
  const record = await ports.records.load(issue);
  const candidate = awaitingVerdict(record, { sha })?.candidate;
  if (!candidate || !isActive(record)) return NOT_NEEDED;

  const isWanted = (current: IssueRecord): unknown => awaitingVerdict(current, { sha });
  const found = await whileWanted(ports, job, record, isWanted, (watched) =>
    withBase(ports, watched, record, (ctx) => evaluate(ctx, candidate)),
  );
  if (!found) return NOT_NEEDED;
  return ports.records.endStep(issue, 'type' in found ? found : { type: 'verify-blocked', sha, ...found }, job);
}

async function evaluate(ctx: OnBase<VerifyPorts>, candidate: Candidate): Promise<VerifyEvent | PlanEvent> {
  const { ports, record, base, staging } = ctx;
  const { store, redactor } = ports;
  const { sha } = candidate;
  if (await needsReplay(ctx, base.head, candidate)) return { type: 'base-rewritten', sha };

  await stageCandidate(ctx, candidate);
  const fork = candidate.parents.includes(base.head) ? base.head : await forkPointIfAny(staging, base.head, sha);
  await keepDiff(ctx, fork ?? base.head, sha).catch((error: unknown) => ports.log.warn(messageOf(error)));
  const purpose = { kind: 'verification', sha, session: candidate.session } as const;
  const allowedPaths = record.work.allowedPaths.map(({ path }) => path);
  const rejection = await inspectChange(staging, candidate, {
    protectedPaths: base.policy.protected_paths,
    allowedPaths,
    bounds: pathsToKeepTo(record.work),
    unmarked: record.work.edits.unmarked,
    secrets: redactor.secrets(),
    lfs: new LfsObjects(store, record),
  });
  if (rejection) {
    const reason = redactor.scrub(rejection.reason);
    await new CheckOutputs().save(
      store,
      record,
      purpose,
      failedRun('the inspection of the change', 'refused it', reason),
    );
    const paths = rejection.paths?.filter((path) => path === redactor.line(path, 200)).slice(0, PATHS_TO_ALLOW);
    return { type: 'change-rejected', sha, kind: rejection.kind, reason, paths, allowedPaths: allowedPaths.length };
  }

  const unresolved = await withMarkers(staging, sha, record.work.edits.conflicts);
  const measure = await measureFrom(staging, fork, sha, base.policy.route);
  const unplanned = planBeforeVerifying(record, base.policy, sha, measure);
  if (unplanned) return unplanned;
  const early = unresolved.length > 0 ? markersLeft(unresolved) : await failingHook(ctx, candidate);
  const { earlier } = record.work.change;
  if (!early && earlier?.examination && earlier.policyFrom === base.head) {
    const found = { ...pick(earlier, ['checks', 'policyFrom', 'skipped', 'altered']), measure };
    return concludePassed(ctx, candidate, fork, found, earlier.examination);
  }

  const { commands, skipped } = await commandsFor(ctx, fork, sha);
  const run = early ? { ...early, results: [] } : await runAndRead(ctx, sha, commands, { purpose });
  if (early && unresolved.length > 0) await new CheckOutputs().save(store, record, purpose, early);
  const log = logOf(run);
  await store.write(keys.verifyLog(record, sha), log);
  const found = {
    checks: run.checks,
    measure,
    policyFrom: base.head,
    skipped: skipped.length > 0 ? skipped.map((command) => redactor.line(command, 200)) : undefined,
    altered: fileList(run.altered.map((path) => redactor.scrub(path))),
    onBase: fork && !early ? await compareWithBase(ctx, sha, fork, commands, run) : undefined,
  };
  if (failureIn(run)) return { type: 'checks-failed', sha, found, output: clipStart(log, MAX_BLOCKER_OUTPUT) };
  const examined = await examineOwn(ctx, candidate, { fork, sha, commands, results: run.results });
  return concludePassed(ctx, candidate, fork, found, examined);
}

/** Adds what depends on the agent's result, which can change while its commit does not. */
async function concludePassed(
  ctx: OnBase<VerifyPorts>,
  candidate: Candidate,
  fork: string | undefined,
  found: Findings,
  examined: Examination,
): Promise<VerifyEvent> {
  const { ports, record } = ctx;
  const { sha } = candidate;
  const reproduction = found.measure?.facts && (await reproduce(ctx, sha));
  if (reproduction) await ports.records.apply(record, { type: 'reproduction-run', sha, prevention: reproduction });
  const examination = { ...examined, reproduction };
  const requests = await saveRequests(ctx, candidate, examination);
  const explained = await withAgentsReason(ctx, candidate, examination);
  await chooseVerifiers(ctx, candidate, fork);
  return { type: 'checks-passed', sha, found: { ...found, examination: explained }, requests };
}

/** After a command of `verify` has failed, runs it on the commit of the base that the change is built on. */
async function compareWithBase(
  ctx: CheckContext,
  sha: string,
  fork: string,
  commands: string[],
  run: Built,
): Promise<Verdict['onBase']> {
  if (failureIn(run)?.stage !== 'verify') return undefined;
  const reached = commands.slice(0, run.checks.filter(({ stage }) => stage === 'verify').length);
  const onBase = await checkBase(ctx, fork, reached);
  if (!onBase) return undefined;
  const { passed, outcome, output } = onBase;
  if (!passed) await ctx.ports.store.write(keys.baseLog(ctx.record, sha), output);
  return { sha: fork, passed, outcome, isSameFailure: !passed && isSameFailure(output, run.output) };
}

async function keepDiff({ ports, record, staging }: CheckContext, from: string, sha: string): Promise<void> {
  const about = { at: new Date().toISOString(), round: record.work.round, attempt: record.lastAttempt, from, sha };
  await saveDiff(ports.store, keys.commitDiff(record), { ...about, ...(await diffBetween(ports, staging, from, sha)) });
}

function markersLeft(paths: string[]): Built {
  return failedRun(
    'the search for conflict markers',
    'found some',
    `Conflict markers are left in:\n${paths.join('\n')}`,
  );
}

/** For a check of Control's own. */
function failedRun(command: string, outcome: string, output: string): Built {
  return { checks: [{ stage: 'verify', command, outcome, passed: false }], output, advice: '', altered: [] };
}
