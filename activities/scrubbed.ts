import { cloneDeepWith } from 'es-toolkit';
import type { AgentResult } from '../config/agent-result.ts';
import type { Services } from './services.ts';

export function scrubbed({ redactor }: Services, result: AgentResult): AgentResult {
  return cloneDeepWith(result, (value) => (typeof value === 'string' ? redactor.scrub(value) : undefined));
}
