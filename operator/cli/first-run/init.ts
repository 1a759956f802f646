import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { difference, uniq } from 'es-toolkit';
import writeFileAtomic from 'write-file-atomic';
import { DirectClient } from '../../../adapters/github/direct-client.ts';
import { controlLabels } from '../../../adapters/github/labels.ts';
import { configureNetwork } from '../../../adapters/network/configure.ts';
import { Screen } from '../../../adapters/screen.ts';
import type { Config } from '../../../config/control-schema.ts';
import { loadConfig, parseConfig } from '../../../config/load-config.ts';
import { POLICY_PATH } from '../../../config/policy.ts';
import { type Environment, Secrets } from '../../../config/secrets.ts';
import { messageOf, SetupError } from '../../../core/errors.ts';
import { sameName } from '../../../core/names.ts';
import { Redactor } from '../../../core/redactor.ts';
import { printJson } from '../output.ts';
import { awaitInstallation, type Registration, registerApp } from './app-registration.ts';
import { type Answers, type Choices, resolveChoices } from './choices.ts';
import { type InitReport, nextSteps, showReport } from './init-report.ts';
import { prepareRepository, type RepoReport } from './prepare-repository.ts';
import { ask } from './questions.ts';
import { controlYaml } from './templates.ts';

export interface InitOptions extends Answers {
  config: string;
  savePolicy?: string;
  force?: boolean;
  json?: boolean;
}

export async function runInit(options: InitOptions, env: Environment): Promise<void> {
  const { config: file, savePolicy: checkout, force, json, ...flags } = options;
  const keeps = existsSync(file) && !force;
  if (keeps && Object.keys(flags).length > 0) {
    throw new SetupError(`${file} exists. Edit it, or add --force to replace it. Plain "init" keeps it.`);
  }
  for (const folder of [dirname(file), checkout]) {
    if (folder !== undefined && !existsSync(folder)) throw new SetupError(`There is no folder ${folder}.`);
  }
  const asks = !flags.repo && process.stdin.isTTY && process.stderr.isTTY;
  const choices = keeps ? undefined : resolveChoices(asks ? await ask(flags, env) : flags, env);
  if (checkout && (choices ?? (await loadConfig(file))).repos.length > 1) {
    throw new SetupError('--save-policy takes the checkout of one repository. Without it, every proposal is printed.');
  }

  configureNetwork(choices ? choices.caFile : (await loadConfig(file)).ca_file);
  const app = choices && (await writeConfig(file, choices));
  let config = await loadConfig(file);
  const redactor = new Redactor();
  const github = signIn(config, env, redactor);
  if (github && choices?.app) await awaitInstallation(github, config.repos, choices.app.waitMs);
  const repos: RepoReport[] = [];
  const labels = controlLabels(config.labels, Object.keys(config.agents));
  if (github) for (const repo of config.repos) repos.push(await prepareRepository(github, repo, labels));

  const proposed = uniq(repos.flatMap(({ proposal }) => proposal?.hosts ?? []));
  // The operator may have edited the file while the App waited to be installed.
  if (choices && !choices.hosts && (await readFile(file, 'utf8')) === controlYaml(choices, [], app)) {
    await writeFileAtomic(file, requireValid(file, controlYaml(choices, proposed, app)));
    config = await loadConfig(file);
  }
  const yaml = repos[0]?.proposal?.yaml;
  const policy = checkout && yaml ? await savePolicy(checkout, yaml) : undefined;
  const allowHosts = config.sandbox.allow_hosts;
  const done = { config: file, written: !keeps, app, allowHosts, policy, repos };
  const unlisted = choices?.hosts ? [] : difference(proposed, allowHosts);
  const whole = JSON.stringify({ ...done, next: nextSteps(done, config, env, unlisted) });
  const report = JSON.parse(redactor.scrub(whole)) as InitReport;
  if (json) printJson(report);
  else showReport(report, new Screen(process.stdout));
  if (repos.some(({ problem }) => problem)) process.exitCode = 1;
}

/** Written before anything else is asked of GitHub, so that an interruption loses neither the answers nor the App. */
async function writeConfig(file: string, choices: Choices): Promise<Registration | undefined> {
  const { hosts = [], app: request } = choices;
  requireValid(file, controlYaml(choices, hosts));
  const progress = new Screen(process.stderr);
  const app = request && (await registerApp(request, dirname(file), progress));
  await writeFileAtomic(file, controlYaml(choices, hosts, app)).catch((error: unknown) => {
    throw new SetupError(`Cannot write ${file}: ${messageOf(error)}`);
  });
  if (!app) return undefined;
  if (app.owner && !sameName(app.owner, request.owner)) {
    throw new Error(
      `The App ${app.slug} belongs to ${app.owner}, so it cannot be installed on ${request.owner}. ` +
        'Transfer it in its settings on GitHub, install it, and run "init" with no flags.',
    );
  }
  progress.step('install', `Waiting until the App is installed on ${choices.repos.join(', ')}:\n${app.installUrl}`);
  return app;
}

function requireValid(file: string, source: string): string {
  const parsed = parseConfig(file, source);
  if ('problems' in parsed) throw new SetupError(`These settings would not load:\n${parsed.problems.join('\n')}`);
  return source;
}

/** Undefined while no token is set, which may well come after `init`. */
function signIn(config: Config, env: Environment, redactor: Redactor): DirectClient | undefined {
  const { api_url, app_id, token_file } = config.github;
  if (!app_id && !token_file && !env.GITHUB_TOKEN?.trim()) return undefined;
  const credentials = new Secrets(config, env).github();
  if ('token' in credentials) redactor.add(credentials.token);
  return new DirectClient(api_url, credentials, redactor);
}

/** A policy that is already in the checkout may be somebody's uncommitted work. */
async function savePolicy(checkout: string, yaml: string): Promise<InitReport['policy']> {
  const file = join(checkout, POLICY_PATH);
  if (existsSync(file)) return { file, written: false };
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, yaml, { flag: 'wx' });
  return { file, written: true };
}
