import { uniq } from 'es-toolkit';
import { agentOf } from '../../../adapters/agents/agents.ts';
import type { Screen } from '../../../adapters/screen.ts';
import type { Config } from '../../../config/control-schema.ts';
import { POLICY_PATH } from '../../../config/policy.ts';
import type { Environment } from '../../../config/secrets.ts';
import { installAdvice } from '../../../core/agent-kinds.ts';
import type { Registration } from './app-registration.ts';
import type { RepoReport } from './prepare-repository.ts';

export interface InitReport {
  config: string;
  /** False when the configuration was there already, and was kept. */
  written: boolean;
  app: Registration | undefined;
  allowHosts: string[];
  /** What became of `--save-policy`. */
  policy: { file: string; written: boolean } | undefined;
  /** Empty when there were no GitHub credentials. */
  repos: RepoReport[];
  next: string[];
}

export function nextSteps(
  { config: file, app, policy, repos }: Omit<InitReport, 'next'>,
  config: Config,
  env: Environment,
  unlistedHosts: string[],
): string[] {
  const command = (name: string): string =>
    `"agent-control ${name}${file === 'control.yaml' ? '' : ` --config ${file}`}"`;
  const unsetKeys = Object.values(config.endpoints).flatMap(({ key_env: name }) => (name && !env[name] ? [name] : []));
  const uninstalled = uniq(Object.values(config.agents).map(({ kind }) => kind)).filter(
    (kind) => !agentOf(kind).isInstalled(),
  );
  const failed = repos.some(({ problem }) => problem);
  const proposed = repos.filter(({ proposal }) => proposal?.yaml).map(({ repo }) => repo);
  return [
    repos.length === 0 && `Set GITHUB_TOKEN, then run ${command('init')} for the labels, the policy and its hosts.`,
    repos.some(({ proposal }) => !proposal) && app && `Install the App: ${app.installUrl}`,
    failed && `Fix what failed, then run ${command('init')} to finish.`,
    unlistedHosts.length > 0 &&
      `If install or setup needs them, add to sandbox.allow_hosts: ${unlistedHosts.join(', ')}`,
    ...proposed.map((repo) =>
      policy ? `Review ${policy.file}, then commit and push it.` : `Commit the policy to ${repo} as ${POLICY_PATH}.`,
    ),
    ...uninstalled.map(installAdvice),
    unsetKeys.length > 0 && `Set ${unsetKeys.join(' and ')}.`,
    `Run ${command('doctor')}, then ${command('start')}.`,
  ].filter((step) => typeof step === 'string');
}

export function showReport(
  { config, written, app, allowHosts, policy, repos, next }: InitReport,
  screen: Screen,
): void {
  screen.step(written ? 'wrote' : 'kept', config);
  if (app) screen.step('app', `${app.slug}, with its key in ${app.keyFile}`);
  screen.step(
    'network',
    allowHosts.length > 0 ? `Sandboxes may reach ${allowHosts.join(', ')}` : 'Sandboxes reach no host',
  );
  for (const { repo, labelsCreated, proposal, problem } of repos) {
    screen.heading(repo);
    if (labelsCreated)
      screen.step('labels', labelsCreated.length > 0 ? `Created ${labelsCreated.join(', ')}` : 'All exist');
    if (proposal) showProposal(proposal, screen);
    if (policy) screen.step(policy.written ? 'wrote' : 'kept', policy.file);
    if (problem) screen.step('failed', problem, 'red');
  }
  screen.heading('Next');
  for (const [index, step] of next.entries()) screen.line(`${index + 1}. ${step}`);
}

function showProposal({ basis, yaml, hasChecks }: NonNullable<RepoReport['proposal']>, screen: Screen): void {
  if (yaml) screen.step('policy', `Proposed${basis.length > 0 ? ` from ${basis.join(', ')}` : ''}:\n${yaml}`);
  else screen.step('policy', 'It has one already');
  if (hasChecks === false) screen.detail('No check was found. Add one to verify, or nothing is checked.', 'yellow');
}
