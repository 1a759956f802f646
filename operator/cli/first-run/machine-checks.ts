import { existsSync } from 'node:fs';
import { access, constants, mkdtemp, rm, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { agentOf } from '../../../adapters/agents/agents.ts';
import { operatorsSandbox } from '../../../adapters/sandbox/operators-sandbox.ts';
import type { Sandbox } from '../../../adapters/sandbox/sandbox.ts';
import type { Config } from '../../../config/control-schema.ts';
import { type Environment, Secrets } from '../../../config/secrets.ts';
import { AGENT_KINDS, AGENTS, type AgentKind, installAdvice } from '../../../core/agent-kinds.ts';
import { describeLimits } from '../../../core/wording/limits.ts';
import { formatCount } from '../../../core/wording/text.ts';
import { type CheckResult, check, type Finding, fail, ok, warn } from './findings.ts';

const OLDEST_NODE = '24.5';
/** The first with `git merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';
const VERSION_WITHIN_MS = 60_000;

export function checkNode(): Promise<Finding> {
  const fix = `Install Node ${OLDEST_NODE} or newer: nvm install 24`;
  return check('node', fix, () => atLeast(process.versions.node, OLDEST_NODE, fix));
}

export function checkGit(): Promise<Finding> {
  const fix = `Install git ${OLDEST_GIT} or newer, and put it on the PATH.`;
  return check('git', fix, async () => atLeast(await versionOf('git'), OLDEST_GIT, fix));
}

export function checkDataDir({ data_dir: path, host }: Config): Promise<Finding> {
  return check('data_dir', 'Set data_dir to a folder that this user can write.', async () => {
    let nearest = path;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    // With the slash, a file in the way is an error too.
    await access(`${nearest}/`, constants.W_OK);
    const { bavail, bsize } = await statfs(nearest);
    const freeMb = Math.floor((bavail * bsize) / 2 ** 20);
    const detail = `${path} has ${formatCount(freeMb)} MB free`;
    if (freeMb >= host.min_free_mb) return ok(detail);
    return fail(detail, `Free some disk, or lower host.min_free_mb from ${formatCount(host.min_free_mb)}.`);
  });
}

export async function versionOf(program: string): Promise<string> {
  const run = await execa(program, ['--version'], { timeout: VERSION_WITHIN_MS, stdin: 'ignore', reject: false });
  if (run.code === 'ENOENT') throw new Error(`${program} is not on the PATH`);
  const [version] = (!run.failed && /\d+(\.\d+)+/.exec(run.stdout)) || [];
  if (version) return version;
  throw new Error(`${program} --version failed: ${run.stderr || run.shortMessage || run.stdout}`);
}

function atLeast(version: string, oldest: string, fix: string): CheckResult {
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0 ? ok(version) : fail(`${version} is too old`, fix);
}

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
  const advice = installAdvice(kind);
  if (!agentOf(kind).isInstalled())
    return configured.length > 0
      ? fail('it is not installed', advice ?? REINSTALL)
      : ok(`not installed, and not needed. ${advice}`);
  const folder = await mkdtemp(join(tmpdir(), 'control-doctor-'));
  try {
    const opened = await sandbox.open({ workspace: folder, home: folder });
    const problem = await agentOf(kind).problem(opened);
    if (problem) return (configured.length > 0 ? fail : warn)(problem, advice ?? REINSTALL);
    const tested = configured.length > 0 && AGENTS[kind].optional?.version;
    const [version] = tested ? (await agentOf(kind).version(opened)).split(' ') : [];
    if (tested && version !== tested)
      return warn(
        `${version} is not the tested ${tested}, and the gateway may refuse its requests`,
        advice ?? REINSTALL,
      );
    return ok(configured.length > 0 ? 'starts' : 'starts, but no configured agent uses it');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
