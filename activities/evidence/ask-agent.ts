import { saveMessage } from '../../adapters/store/messages.ts';
import { readResult } from '../../adapters/store/results.ts';
import { dueRequests, isNewlyWeakened, knownWeakening } from '../../core/evidence/rules.ts';
import type { Candidate, Examination } from '../../core/issue/state.ts';
import { checksRequest, reproductionRequest } from '../../core/wording/evidence-requests.ts';
import { clip } from '../../core/wording/text.ts';
import type { CheckContext } from '../checks.ts';

const MAX_REASON = 1000;

/** Stores what the agent is to be asked about its commit, and returns the ids of those messages. */
export async function saveRequests(
  { ports, record }: CheckContext,
  candidate: Candidate,
  examination: Examination,
): Promise<string[]> {
  const { baseChecks, reproduction } = examination;
  const texts = {
    checks: baseChecks.result === 'weakened' ? checksRequest(baseChecks) : '',
    reproduction: reproduction ? reproductionRequest(reproduction) : '',
  };
  const due = dueRequests(record.work, candidate, examination);
  for (const { id, about } of due) await saveMessage(ports.store, record, id, texts[about]);
  return due.map(({ id }) => id);
}

/** An agent that was asked may have answered in its summary. A reason stays for as long as the edits are the same. */
export async function withAgentsReason(
  { ports, record }: CheckContext,
  { result }: Candidate,
  examination: Examination,
): Promise<Examination> {
  const { baseChecks } = examination;
  if (baseChecks.result !== 'weakened') return examination;
  const said = result === undefined ? undefined : await readResult(ports, record, result);
  const earlier = knownWeakening(record.work)?.reason;
  const reason = said?.checksReason ?? (isNewlyWeakened(record.work, baseChecks) ? said?.summary : earlier);
  return { ...examination, baseChecks: { ...baseChecks, reason: reason ? clip(reason, MAX_REASON) : undefined } };
}
