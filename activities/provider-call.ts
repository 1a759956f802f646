import type { CallRequest } from '../adapters/providers/call.ts';
import type { IssueRef } from '../core/names.ts';
import type { CallResult } from '../core/providers/call.ts';
import type { CapabilityName } from '../core/providers/inventory.ts';
import type { Ports } from './ports.ts';

/** Calls a provider for an Issue, and keeps the receipt in its record whatever the answer. */
export async function callWithReceipt<Name extends CapabilityName>(
  ports: Ports<'records' | 'callProvider'>,
  issue: IssueRef,
  name: string,
  request: CallRequest<Name>,
): Promise<CallResult<Name>> {
  const answer = await ports.callProvider(name, request);
  await ports.records.apply(issue, { type: 'provider-called', receipt: answer.receipt });
  return answer;
}
