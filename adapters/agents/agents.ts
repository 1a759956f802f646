import { AGENTS, type AgentKind } from '../../core/agent-kinds.ts';
import type { Agent } from './agent.ts';
import { codex } from './codex/codex.ts';
import { conversationsOf, whyCannotStart } from './launch.ts';
import { pi } from './pi/pi.ts';
import type { Driver } from './protocol.ts';
import { startTurn } from './turn.ts';

const DRIVERS: Record<AgentKind, Driver> = { codex, pi };

export function agentOf(kind: AgentKind): Agent {
  const driver = DRIVERS[kind];
  return {
    conversationPaths: [conversationsOf(kind)],
    startTurn: (request) => ((request.review && driver.startReview) || startTurn)(driver, request),
    problem: (sandbox) => whyCannotStart(AGENTS[kind].title, sandbox, driver.commandIn),
  };
}
