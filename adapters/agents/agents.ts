import type { AgentKind } from '../../core/model.ts';
import type { Agent } from './agent.ts';
import { codex } from './codex/codex.ts';
import { pi } from './pi/pi.ts';

export function agentOf(kind: AgentKind): Agent {
  return { codex, pi }[kind];
}
