import { chooseProvider } from '../../adapters/providers/providers.ts';
import { type Evidence, lastDelivered, type Observation, type Outcome, termsOf } from '../../core/contract/outcome.ts';
import { readOutcome } from '../../core/contract/reading.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { issueName } from '../../core/names.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';
import { callWithReceipt } from '../provider-call.ts';

type ObservePorts = Ports<'config' | 'records' | 'served' | 'callProvider'>;

/** Asks an `observe` provider once, as the plan's owner wanted. */
export async function observe(ports: ObservePorts, job: Job, { issue }: CommitInput): Promise<StepEnd> {
  const record = await ports.records.load(issue);
  const outcome = lastDelivered(record);
  const asked = outcome?.asked;
  if (!asked) return NOT_NEEDED;
  const answer = await ask(ports, job, record, outcome, asked);
  return ports.records.endStep(issue, { type: 'evidence-observed', id: asked.id, answer }, job);
}

/** The evidence, or what is missing. */
async function ask(
  ports: ObservePorts,
  { signal }: Job,
  record: IssueRecord,
  outcome: Outcome,
  { class: evidenceClass, scope: named, by }: Observation,
): Promise<Evidence | string> {
  const scope = named ?? (await ports.served.listedName(record.repoId, record.repo)) ?? record.repo;
  const resolution = await chooseProvider(ports.config, { capability: 'observe', scope });
  if ('handoff' in resolution) return resolution.handoff;
  const { name } = resolution.chosen;
  const at = new Date().toISOString();
  const ends = Date.parse(readOutcome(outcome, Date.now()).windowEnds ?? at);
  const { success = '', failure = '' } = termsOf(outcome) ?? {};
  const period = { since: outcome.delivered?.at ?? at, until: new Date(Math.min(ends, Date.parse(at))).toISOString() };
  const input = { issue: issueName(record), evidenceClass, ...period, success, failure };
  const answer = await callWithReceipt(ports, record, name, { capability: 'observe', scope, input, signal });
  if ('failure' in answer) return answer.failure;
  return { class: evidenceClass, ...answer.output, by: `${name}, asked by ${by},`, at };
}
