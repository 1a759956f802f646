import { AGENTS, type AgentKind, installAdvice } from '../../core/agent-kinds.ts';
import { messageOf, SetupError } from '../../core/errors.ts';
import type { OpenSandbox } from '../sandbox/sandbox.ts';
import type { Agent } from './agent.ts';
import { claude } from './claude/claude.ts';
import { codex } from './codex/codex.ts';
import { askVersion, conversationsOf } from './launch.ts';
import { pi } from './pi/pi.ts';
import type { Driver } from './protocol.ts';
import { startTurn } from './turn.ts';

const DRIVERS: Record<AgentKind, Driver> = { codex, pi, claude };

export function agentOf(kind: AgentKind): Agent {
  const driver = DRIVERS[kind];
  const version = async (sandbox: OpenSandbox): Promise<string> => askVersion(sandbox, driver.commandIn(sandbox));
  return {
    conversationPaths: [conversationsOf(kind)],
    startTurn: (request) => ((request.review && driver.startReview) || startTurn)(driver, request),
    isInstalled: () => driver.isInstalled?.() ?? true,
    version,
    problem: (sandbox) =>
      version(sandbox).then(
        () => undefined,
        (error: unknown) => `${AGENTS[kind].title} cannot start: ${messageOf(error)}`,
      ),
  };
}

export function requireInstalled(kind: AgentKind): void {
  if (!agentOf(kind).isInstalled()) throw new SetupError(installAdvice(kind));
}
