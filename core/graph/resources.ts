import type { Facts } from '../rule.ts';
import type { Decision } from '../step.ts';

/** Sessions are numbered from 1, so this one stands for checks that run in a slot. */
const CHECKS_SESSION = 0;

/** Makes each step that runs the repository's commands wait for the resources that the Issue names. */
export function withResources(decision: Decision, { record, priority }: Facts): Decision {
  const { resources } = record.work;
  const { step } = decision;
  if (!resources) return decision;
  if (step.name === 'session') return { ...decision, step: { ...step, resources } };
  if (step.name !== 'verify' && step.name !== 'merge') return decision;
  const slot = { session: CHECKS_SESSION, agent: '', endpoint: '', resources, ...priority };
  return { ...decision, step: { name: 'session', ...slot, checks: { ...step, name: step.name } } };
}
