import { ensureRerun, readJobLogEnd } from '../../adapters/github/actions.ts';
import type { RepoApi } from '../../adapters/github/client.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { checksText, tally } from '../../core/pull/checks.ts';
import { findCauses } from '../../core/pull/ci-rules.ts';
import type { CiCheck } from '../../core/pull/facts.ts';
import { named } from '../../core/pull/review.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { failedChecksNote } from '../../core/wording/notes.ts';
import { clipStart, oneLine } from '../../core/wording/text.ts';
import type { Job } from '../job.ts';
import { saveFailedCi } from '../journal-decision.ts';
import type { Ports } from '../ports.ts';
import { type DecidePorts, decideAgain } from '../read-github.ts';

const LOGS_AT_ONCE = 5;
const MAX_LOG_CHARACTERS = 16_000;

/** Re-runs failed CI jobs once. If one fails again, starts a repair session with its log. */
export async function triage(ports: DecidePorts, job: Job, input: CommitInput): Promise<StepEnd> {
  const { step, record, snapshot } = await decideAgain(ports, job, input.issue);
  const { head } = record.work.delivery;
  const about = 'about' in snapshot ? snapshot.about : undefined;
  const isDue = step.name === 'triage' && step.sha === input.sha;
  if (!isDue || !head || !about || !('checks' in about.head && 'merge' in about.policy)) return NOT_NEEDED;

  const { rerunnable, real } = findCauses(tally(about.head.checks, about.rules.checks, about.policy), about, head);
  const api = ports.github(record.repo, job);
  // A real failure brings a new head, on which everything runs again anyway.
  if (real.length === 0 || record.work.ciRepairs >= ports.config.budget.repairs)
    return rerun(ports, api, input, rerunnable);
  return startRepair(ports, job, api, input, [...real, ...rerunnable.filter(({ state }) => state === 'failed')]);
}

async function rerun(ports: DecidePorts, api: RepoApi, input: CommitInput, checks: CiCheck[]): Promise<StepEnd> {
  const { issue, sha } = input;
  for (const [suite = 0, jobs] of Map.groupBy(checks, ({ actionsSuite }) => actionsSuite)) {
    const ids = jobs.map(({ id }) => id);
    const jobId = jobs.some(({ isRun }) => isRun) ? undefined : Math.max(...ids);
    const runsAgain = await ensureRerun(api, sha, { suite, jobId });
    await ports.records.apply(issue, { type: 'ci-rerun', sha, suite, checks: runsAgain ? ids : [] });
  }
  return { ended: 'ci-rerun', summary: named(checks) };
}

async function startRepair(
  { records, store, redactor }: Ports<'records' | 'store' | 'redactor'>,
  job: Job,
  api: RepoApi,
  { issue, sha }: CommitInput,
  failed: CiCheck[],
): Promise<StepEnd> {
  const failures = await Promise.all(
    failed.slice(0, LOGS_AT_ONCE).map(async (check) => {
      const { id, name, actionsSuite, says = '' } = check;
      const log = actionsSuite ? await readJobLogEnd(api, id, job.signal) : undefined;
      const end = clipStart(redactor.scrub(log?.trim() || says), MAX_LOG_CHARACTERS);
      await saveFailedCi({ store, redactor }, issue, sha, check, end);
      return { name: oneLine(name, 200), log: end };
    }),
  );
  const others = failed.slice(LOGS_AT_ONCE).map(({ name }) => oneLine(name, 200));
  const { lastSession, adopted } = await records.load(issue);
  const id = `ci-${sha}-${lastSession}`;
  await saveMessage(store, issue, id, redactor.scrub(failedChecksNote(sha, failures, others, !adopted)));
  const repair = {
    failed: {
      checks: failed.map((check) => check.id),
      suites: failed.flatMap(({ actionsSuite }) => actionsSuite ?? []),
    },
    isAboutText: failures.some(checksText),
  };
  return records.endStep(issue, { type: 'ci-repair-started', sha, message: id, lastSession, ...repair }, job);
}
