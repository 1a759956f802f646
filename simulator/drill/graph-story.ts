// The story `graph`: two writers side by side, one of which first strays, and a verifier of both.

import { stringify } from 'yaml';
import type { AgentKind } from '../../core/agent-kinds.ts';
import { fileOf } from './fixtures.ts';

export const STEADY = 'steady';
export const STRAYING = 'straying';
export const VERIFIER = 'check';
export const WRITERS = [STEADY, STRAYING];

/** The story's agent strays and verifies, and the other one is the steady writer. */
export function graphBlock(issue: number, agent: AgentKind): string {
  const writer = (id: string, by: AgentKind): object => {
    return { id, role: 'domain-owner', agent: by, objective: 'Add your part', write: [fileOf(issue, id)] };
  };
  const nodes = [
    writer(STEADY, agent === 'codex' ? 'pi' : 'codex'),
    writer(STRAYING, agent),
    { id: VERIFIER, role: 'verifier', objective: 'See that both parts are there', needs: WRITERS },
  ];
  return `\`\`\`control-graph\n${stringify({ nodes })}\`\`\``;
}
