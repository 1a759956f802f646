import { basename, join } from 'node:path';
import { parseHosts } from '../../adapters/gateway/host-rules.ts';
import { configureNetwork } from '../../adapters/network/configure.ts';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import type { Screen } from '../../adapters/screen.ts';
import { withAvailableKey } from '../../config/available-key.ts';
import { type Config, controlSchema } from '../../config/control-schema.ts';
import { loadConfig } from '../../config/load-config.ts';
import { commandOf, POLICY_PATH, type Policy } from '../../config/policy.ts';
import { type Proposal, proposePolicy } from '../../config/propose-policy.ts';
import { Secrets } from '../../config/secrets.ts';
import { SetupError } from '../../core/errors.ts';
import { short } from '../../core/names.ts';
import { formatCount, formatDollars, formatDuration, oneLine } from '../../core/wording/text.ts';
import { chooseModel, type ModelFlags } from './live-model.ts';
import { RepositoryCopy } from './repository-copy.ts';
import type { DemoContext, Scenario } from './scenario.ts';

export interface LiveOptions extends ModelFlags {
  repo: string;
  task: string;
  configFile: string | undefined;
  install?: string[];
  setup?: string[];
  verify?: string[];
  allowHost?: string[];
}

/** A copy of the user's repository, with their task and their model. */
export async function liveScenario(options: LiveOptions, { dir, progress, signal }: DemoContext): Promise<Scenario> {
  const config = options.configFile
    ? await loadConfig(options.configFile)
    : withAvailableKey(controlSchema.parse({ repos: ['local/copy'] }), options, process.env);
  configureNetwork(config.ca_file);
  const { keySource, ...model } = chooseModel(config, options, process.env);
  parseHosts(options.allowHost ?? []);
  const hiddenPaths = options.configFile ? privatePaths(config) : [];
  await requireSandbox(config.sandbox, hiddenPaths);
  const copy = await RepositoryCopy.of(options.repo, join(dir, 'copy.git'), signal);
  const proposal = proposePolicy(await copy.projectFiles());

  const { budget } = config;
  progress.line('Control, live: your model is called, and its tokens are spent', 'bold');
  progress.step('repository', `A copy of ${copy.original} at ${short(copy.originalHead)}. Yours is not written to.`);
  progress.detail('Uncommitted changes are not included.', 'yellow');
  if (options.configFile) progress.step('settings', options.configFile);
  progress.step(
    'model',
    `${model.name} with ${model.agent.model} at ${new URL(model.endpoint.url).host}, using ${keySource}`,
  );
  progress.step(
    'budget',
    `${formatDollars(budget.usd_per_issue)}, ${formatCount(budget.tokens_per_issue)} tokens, and ${formatDuration(budget.session_time)} a session`,
  );
  await choosePolicy(copy, proposal, options, progress);
  const hosts = chooseHosts(config, proposal, options, progress);

  const name = basename(copy.original).replace(/[^\w-]+/g, '-');
  return {
    repo: `local/${name.slice(0, 100) || 'copy'}`,
    source: copy.folder,
    issue: { title: oneLine(options.task.trim().split('\n')[0] ?? '', 72), body: options.task },
    model,
    sandbox: { ...config.sandbox, allow_hosts: hosts },
    budget,
    prices: config.prices,
    hiddenPaths,
    copy,
  };
}

function privatePaths(config: Config): string[] {
  return [config.data_dir, ...(config.store.path ? [config.store.path] : []), ...new Secrets(config, {}).files()];
}

async function requireSandbox({ driver, read_paths, env }: Config['sandbox'], hiddenPaths: string[]): Promise<void> {
  const path = process.env.PATH ?? '';
  const problem = await createSandbox({ driver, readPaths: read_paths, hiddenPaths, path, env }).problem();
  if (problem) throw new SetupError(problem);
}

async function choosePolicy(
  copy: RepositoryCopy,
  proposal: Proposal,
  flags: LiveOptions,
  progress: Screen,
): Promise<void> {
  const own = await copy.policy();
  const changes: Partial<Policy> = {};
  // A proposal's install and setup are two halves of one job, so either flag replaces both.
  const proposed = flags.install || flags.setup ? { ...proposal, install: [], setup: [] } : proposal;
  for (const stage of ['install', 'setup', 'verify'] as const) {
    const given = flags[stage]?.filter((command) => command.trim());
    if (given || !own) changes[stage] = given ?? proposed[stage];
    const commands = given ?? (own ?? proposed)[stage].map(commandOf);
    const source = given ? `from --${stage}` : own ? `from ${POLICY_PATH}` : proposedFrom(proposal);
    if (given || commands.length > 0 || stage === 'verify')
      progress.step(stage, `${commands.join('\n') || 'none'}  (${source})`);
    if (stage === 'verify' && commands.length === 0) {
      progress.detail('Nothing will be checked. Give a command with --verify.', 'yellow');
    }
  }
  if (Object.keys(changes).length > 0) await copy.commitPolicy(changes);
}

/** A lock file never widens a list that the operator wrote. */
function chooseHosts({ sandbox }: Config, proposal: Proposal, flags: LiveOptions, progress: Screen): string[] {
  const listed = sandbox.allow_hosts.length > 0 ? sandbox.allow_hosts : undefined;
  const hosts = (flags.allowHost ?? listed ?? proposal.hosts).map((host) => host.toLowerCase());
  const source = flags.allowHost ? 'from --allow-host' : listed ? 'from sandbox.allow_hosts' : proposedFrom(proposal);
  progress.step('network', `${hosts.join(', ') || 'none'}  (${source})`);
  return hosts;
}

function proposedFrom({ basis }: Proposal): string {
  return basis.length > 0 ? `proposed from ${basis.join(', ')}` : 'no lock file found';
}
