import type { ModelFault } from '../model.ts';
import type { Outage } from '../queue/state.ts';

/** Their names in control.yaml. */
export interface ModelNames {
  agent: string;
  endpoint: string;
}

export const RELOAD = 'Then run "agent-control reload", or restart Control if a variable has changed.';
export const RESUMES = 'Work resumes by itself.';

const FAULTS: Record<ModelFault['kind'], string> = {
  auth: 'refuses its key',
  credit: 'has no credit left',
  limit: 'is at its usage limit',
  outage: 'is not working',
  model: 'does not serve the model',
  url: 'is not at its URL',
};

/** What the operator can do about it. */
export function remedyFor(kind: ModelFault['kind'], { agent, endpoint }: ModelNames): string {
  return {
    auth: `Give endpoints.${endpoint} a valid key.`,
    credit: 'Add credit to the account, or raise its spend limit, with the provider.',
    limit: "Wait, or raise the account's limit with the provider.",
    outage: `Check endpoints.${endpoint}.url, and that the server is up.`,
    model: `Correct agents.${agent}.model, or let the key use that model.`,
    url: `Check endpoints.${endpoint}.url, which usually ends in /v1, and endpoints.${endpoint}.api.`,
  }[kind];
}

/** A wrong model holds up only its own agent. */
export function modelOutage(names: ModelNames, { kind, detail, retryAfterMs }: ModelFault): Outage {
  const whose = kind === 'model' ? ` of the agent "${names.agent}"` : '';
  const what = `Paused: the model endpoint "${names.endpoint}" ${FAULTS[kind]}${whose} (${detail}).`;
  const reload = kind === 'credit' ? '' : ` ${RELOAD}`;
  const remedy = kind === 'limit' || kind === 'outage' ? '' : ` ${remedyFor(kind, names)}${reload}`;
  return {
    scope: kind === 'model' ? `agent:${names.agent}` : `endpoint:${names.endpoint}`,
    reason: `${what}${remedy} ${RESUMES}`,
    retryAfterMs,
  };
}

/** Whether the pause with this reason may end though nobody acts. */
export function endsByItself(reason: string): boolean {
  return (['auth', 'credit', 'model', 'url'] as const).every((kind) => !reason.includes(`" ${FAULTS[kind]} `));
}
