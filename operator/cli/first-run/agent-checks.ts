import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agentOf } from '../../../adapters/agents/agents.ts';
import { operatorsSandbox } from '../../../adapters/sandbox/operators-sandbox.ts';
import type { Sandbox } from '../../../adapters/sandbox/sandbox.ts';
import type { Config } from '../../../config/control-schema.ts';
import { type Environment, Secrets } from '../../../config/secrets.ts';
import { AGENT_KINDS, type AgentKind } from '../../../core/agent-kinds.ts';
import { describeLimits } from '../../../core/wording/limits.ts';
import { type CheckResult, check, type Finding, fail, ok, warn } from './findings.ts';

const REINSTALL = 'Install Control again, with its optional dependencies.';
const CHECK_SANDBOX = 'Check the sandbox section of the configuration.';

/** The sandbox, then each agent inside it, as a worker tries them. */
export function checkSandboxAndAgents(config: Config, env: Environment): Promise<Finding>[] {
  const sandbox = operatorsSandbox(config, new Secrets(config, env).files(), env);

  const started = check('sandbox', CHECK_SANDBOX, async () => {
    const [problem, ...advice] = (await sandbox.problem())?.split('\n') ?? [];
    if (problem) return fail(problem, advice.join('\n') || CHECK_SANDBOX);
    const limits = sandbox.limits();
    if (limits) return ok(`bubblewrap runs, each sandbox with ${describeLimits(limits)}`);
    return warn('sandbox.driver is none: agents can read and do all that this user can', 'Remove sandbox.driver.');
  });
  const agents = AGENT_KINDS.map((kind) =>
    check(kind, REINSTALL, async () =>
      (await started).status === 'fail'
        ? warn('Not tried, as it runs only in the sandbox', 'Fix the sandbox first.')
        : tryAgent(config, sandbox, kind),
    ),
  );
  return [started, ...agents];
}

async function tryAgent(config: Config, sandbox: Sandbox, kind: AgentKind): Promise<CheckResult> {
  const configured = Object.values(config.agents).filter((agent) => agent.kind === kind);
  const missing = configured
    .flatMap((agent) => [agent.extensions, agent.plugins ?? [], agent.skills ?? [], Object.values(agent.files ?? {})])
    .flat()
    .find((path) => !existsSync(path));
  if (missing)
    return fail(`${missing} does not exist`, "Correct the path in the agent's extensions, plugins, skills or files.");
  const folder = await mkdtemp(join(tmpdir(), 'control-doctor-'));
  try {
    const problem = await agentOf(kind).problem(await sandbox.open({ workspace: folder, home: folder }));
    if (problem) return (configured.length > 0 ? fail : warn)(problem, REINSTALL);
    return ok(configured.length > 0 ? 'starts' : 'starts, but no configured agent uses it');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
