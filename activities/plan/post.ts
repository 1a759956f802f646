import { ensureComment } from '../../adapters/github/comments.ts';
import { readPlanText, readResult } from '../../adapters/store/results.ts';
import { chooseChallenger } from '../../core/contract/challenge.ts';
import { unknownAgent } from '../../core/issue/approve.ts';
import { type ActiveRecord, isActive } from '../../core/issue/record.ts';
import type { IssueRef } from '../../core/names.ts';
import { cannotChallengePlan, type PlanEvent } from '../../core/plan/events.ts';
import { isPlanChallenged } from '../../core/plan/policy.ts';
import type { PlanVersion } from '../../core/plan/state.ts';
import { withProfile } from '../../core/profile.ts';
import { NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { MAX_COMMENT } from '../../core/wording/comments.ts';
import { answerMarker, planMarker } from '../../core/wording/markers.ts';
import { answerComment, planComment } from '../../core/wording/plan.ts';
import { clip } from '../../core/wording/text.ts';
import type { Job } from '../job.ts';
import { type BasePorts, fetchBase } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { harmlessReview } from '../stored-text.ts';

type PostPorts = BasePorts & Ports<'records' | 'mirrors' | 'markdown'>;

const MAX_PLAN_SUMMARY = 4000;
const MAX_ANSWER_TEXT = 20_000;

/** Has a material change's plan challenged, and then shows it on the Issue. */
export async function postPlan(ports: PostPorts, job: Job, { issue }: { issue: IssueRef }): Promise<StepEnd> {
  const { records, markdown, redactor } = ports;
  const record = await records.load(issue);
  const { plan } = record.work;
  if (!isActive(record) || plan?.state !== 'drafted' || plan.review?.session) return NOT_NEEDED;
  const first = plan.review ? undefined : await challengeIfMaterial(ports, job, record, plan);
  if (first) return records.endStep(issue, first, job);

  const { result, review } = plan;
  const text = await readPlanText(ports, record, result);
  const found = review?.result === undefined ? undefined : await readResult(ports, record, review.result);
  const reviewed = review && found && { by: review.agent, ...(await harmlessReview(ports, found)) };
  const body = planComment(
    plan,
    { ...text, summary: await markdown.harmless(text.summary, MAX_PLAN_SUMMARY) },
    reviewed,
  );
  const posted = { issue: issue.number, marker: planMarker(result), body: clip(redactor.scrub(body), MAX_COMMENT) };
  const comment = await ensureComment(ports.github(record.repo, job), posted);
  return records.endStep(issue, { type: 'plan-posted', result, comment });
}

async function challengeIfMaterial(
  ports: PostPorts,
  job: Job,
  record: ActiveRecord,
  { result, paths }: PlanVersion,
): Promise<PlanEvent | undefined> {
  const base = await ports.mirrors.using(record.repoId, (mirror) => fetchBase(ports, job, record, mirror));
  if ('blocker' in base) return { type: 'plan-blocked', result, ...base };
  if (!isPlanChallenged(record.work, paths, base.policy)) return undefined;
  const { agents } = withProfile(ports.config, record.run);
  const agent = base.policy.challenger ?? chooseChallenger(record.run.agent, agents);
  const missing = unknownAgent(agent, agents);
  if (missing) return { type: 'plan-blocked', result, blocker: cannotChallengePlan(missing) };
  return { type: 'plan-review-began', result, agent, base: base.head };
}

export async function postAnswer(
  ports: Ports<'records' | 'store' | 'github' | 'markdown' | 'redactor'>,
  job: Job,
  { issue }: { issue: IssueRef },
): Promise<StepEnd> {
  const { records, markdown, redactor } = ports;
  const record = await records.load(issue);
  const { answer } = record.work;
  if (!isActive(record) || !answer || answer.isPosted) return NOT_NEEDED;
  const { result } = answer;
  const text = await markdown.harmless((await readResult(ports, record, result))?.summary ?? '', MAX_ANSWER_TEXT);
  const comment = {
    issue: issue.number,
    marker: answerMarker(result),
    body: redactor.scrub(answerComment(result, text)),
  };
  await ensureComment(ports.github(record.repo, job), comment);
  return records.endStep(issue, { type: 'answer-posted', result });
}
