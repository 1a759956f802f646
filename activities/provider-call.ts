import { type CallRequest, callProvider } from '../adapters/providers/call.ts';
import type { IssueRef } from '../core/names.ts';
import type { CallResult } from '../core/providers/call.ts';
import type { CapabilityName } from '../core/providers/inventory.ts';
import type { Services } from './services.ts';

const KEPT_RECEIPTS = 30;

/** Calls a provider for an Issue, and keeps the receipt in its record whatever the answer. */
export async function callWithReceipt<Name extends CapabilityName>(
  services: Services,
  issue: IssueRef,
  name: string,
  request: CallRequest<Name>,
): Promise<CallResult<Name>> {
  const answer = await callProvider(services, name, request);
  await services.records.update(issue, (record) => {
    record.providerCalls = [...(record.providerCalls ?? []), answer.receipt].slice(-KEPT_RECEIPTS);
  });
  return answer;
}
