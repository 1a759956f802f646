import { Providers } from '../../adapters/providers/providers.ts';
import { type Evidence, lastDelivered, type Observation, type Outcome, termsOf } from '../../core/contract/outcome.ts';
import { addEvidence } from '../../core/contract/outcome-commands.ts';
import { readOutcome } from '../../core/contract/reading.ts';
import { issueName } from '../../core/names.ts';
import type { IssueRecord } from '../../core/record/record.ts';
import type { CommitInput } from '../../core/workflow-inputs.ts';
import type { Job } from '../job.ts';
import { callWithReceipt } from '../provider-call.ts';
import type { Services } from '../services.ts';

/** Asks an `observe` provider once, as the plan's owner wanted. */
export async function observe(services: Services, job: Job, { issue }: CommitInput): Promise<void> {
  const record = await services.records.load(issue);
  const outcome = lastDelivered(record);
  const asked = outcome?.asked;
  if (!asked) return;
  const answer = await ask(services, job, record, outcome, asked);
  await services.records.update(issue, (current) => {
    job.assertCurrent();
    const newest = lastDelivered(current);
    if (newest?.asked?.id !== asked.id) return;
    delete newest.asked;
    if (typeof answer === 'string') newest.handoff = answer;
    else addEvidence(newest, answer);
  });
}

/** The evidence, or what is missing. */
async function ask(
  services: Services,
  { signal }: Job,
  record: IssueRecord,
  outcome: Outcome,
  { class: evidenceClass, scope: named, by }: Observation,
): Promise<Evidence | string> {
  const scope = named ?? (await services.served.listedName(record.repoId, record.repo)) ?? record.repo;
  const resolution = await new Providers(services.config).resolve({ capability: 'observe', scope });
  if ('handoff' in resolution) return resolution.handoff;
  const { name } = resolution.chosen;
  const at = new Date().toISOString();
  const ends = Date.parse(readOutcome(outcome, Date.now()).windowEnds ?? at);
  const { success = '', failure = '' } = termsOf(outcome) ?? {};
  const period = { since: outcome.delivered?.at ?? at, until: new Date(Math.min(ends, Date.parse(at))).toISOString() };
  const input = { issue: issueName(record), evidenceClass, ...period, success, failure };
  const answer = await callWithReceipt(services, record, name, { capability: 'observe', scope, input, signal });
  if ('failure' in answer) return answer.failure;
  return { class: evidenceClass, ...answer.output, by: `${name}, asked by ${by},`, at };
}
