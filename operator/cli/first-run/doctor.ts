import { attempt } from 'es-toolkit';
import { checkSigningKey } from '../../../adapters/git/signing.ts';
import { configureNetwork } from '../../../adapters/network/configure.ts';
import type { Config } from '../../../config/control-schema.ts';
import { loadConfig } from '../../../config/load-config.ts';
import { type Environment, readSecretFile, Secrets } from '../../../config/secrets.ts';
import { messageOf } from '../../../core/errors.ts';
import { Redactor } from '../../../core/redactor.ts';
import { plural } from '../../../core/wording/text.ts';
import { interruption } from '../interruption.ts';
import { paint, printJson, printLines } from '../output.ts';
import { type CheckoutContext, checkCheckout } from './checkout-checks.ts';
import { check, type Finding, fail, ok, warn } from './findings.ts';
import { checkGitHub } from './github-checks.ts';
import { checkDataDir, checkGit, checkNode, checkSandboxAndAgents } from './machine-checks.ts';
import { checkModels, checkPrices } from './model-checks.ts';
import { checkSettingsInForce } from './running-checks.ts';
import { checkListeners, checkTemporal } from './service-checks.ts';

export interface DoctorOptions {
  config: string;
  json?: boolean;
  quick?: boolean;
}

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;

export async function runDoctor({ config: file, json, quick }: DoctorOptions, env: Environment): Promise<void> {
  const redactor = new Redactor();
  const [loaded, config] = await load(file);
  const running = [checkNode(), checkGit(), loaded, ...(config ? configuredChecks(config, env, redactor) : [])];
  if (config) running.push(checkSettingsInForce(config, file));
  const clean = (text: string): string => redactor.scrub(text);
  const found = (await Promise.all(running)).flat();
  if (config && !quick) await addCheckouts(found, { config, env, redactor, signal: interruption() });
  const checks = found.map((it) => ({ ...it, detail: clean(it.detail), ...('fix' in it && { fix: clean(it.fix) }) }));

  const passed = checks.every(({ status }) => status !== 'fail');
  if (json) printJson({ ok: passed, checks });
  else printLines(describe(checks));
  if (!passed) process.exitCode = config ? 1 : 2;
}

/** One at a time, and only where no check that it depends on has failed. Each goes after its repository's policy. */
async function addCheckouts(findings: Finding[], context: CheckoutContext): Promise<void> {
  for (const repo of context.config.repos) {
    const policy = findings.findIndex(({ name }) => name === `${repo} policy`);
    if (policy < 0) continue;
    const needed = ['git', 'secrets', 'registries', 'sandbox', `${repo} policy`];
    const failed = findings.find(({ name, status }) => status === 'fail' && needed.includes(name));
    const skipped = failed && { name: `${repo} checkout`, ...warn('Not tried', `Fix "${failed.name}" first.`) };
    findings.splice(policy + 1, 0, ...(skipped ? [skipped] : await checkCheckout(context, repo)));
    context.signal.throwIfAborted();
  }
}

async function load(file: string): Promise<[Finding, Config?]> {
  const name = 'configuration';
  try {
    const config = await loadConfig(file);
    configureNetwork(config.ca_file);
    return [{ name, ...ok(`${file} loads`) }, config];
  } catch (error) {
    const fix = 'Correct it, or write one with "agent-control init". The other checks need it.';
    return [{ name, ...fail(messageOf(error), fix) }];
  }
}

function configuredChecks(config: Config, env: Environment, redactor: Redactor): Promise<Finding | Finding[]>[] {
  const secrets = new Secrets(config, env);
  const [unreadable, all] = attempt(() => secrets.all());
  // With one file missing the others must still be hidden, and it is then unknown which variables are secret.
  const readable = (): string[] => secrets.files().flatMap((path) => attempt(() => readSecretFile(path))[1] ?? []);
  const keyLike = Object.entries(env).flatMap(([name, value]) => (/KEY|TOKEN|SECRET/i.test(name) && value) || []);
  redactor.add(...(all ?? [...readable(), ...keyLike]));
  return [
    check('secrets', 'Create that file, or correct its path in the configuration.', () => {
      if (unreadable) throw unreadable;
      return ok(secrets.webhookSecret() ? 'webhooks have a secret' : 'no webhook secret, so Control polls GitHub');
    }),
    ...checkIntegrations(config, secrets),
    ...checkSigning(config),
    checkDataDir(config),
    ...checkTemporal(config, secrets),
    ...checkListeners(config),
    ...checkSandboxAndAgents(config, env),
    ...checkModels(config, env),
    checkPrices(config),
    checkGitHub(config, secrets, redactor),
  ];
}

function checkSigning({ commits: { signing_key_file: file } }: Config): Promise<Finding>[] {
  if (!file) return [];
  const fix = 'Correct commits.signing_key_file, or remove it.';
  return [
    check('signing key', fix, async () =>
      ok(`GitHub must have this as a signing key of the committer's account:\n${await checkSigningKey(file)}`),
    ),
  ];
}

/** Only their secrets: a receiver would take any request for an event. */
function checkIntegrations(config: Config, secrets: Secrets): Promise<Finding>[] {
  const readers = {
    notify: () => secrets.receivers(),
    sources: () => secrets.sourceSecrets(),
    registries: () => secrets.registries(),
  };
  return (['notify', 'sources', 'registries'] as const)
    .filter((key) => Object.keys(config[key]).length > 0)
    .map((key) =>
      check(key, `Supply that value, or remove the entry from ${key}.`, () =>
        ok(`the secrets of ${Object.keys(readers[key]()).join(', ')} are set`),
      ),
    );
}

function describe(checks: Finding[]): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const rows = checks.map((it) => {
    const text = 'fix' in it ? `${it.detail}\nFix: ${it.fix}` : it.detail;
    const beside = paint(text).replaceAll('\n', `\n${' '.repeat(width + 8)}`);
    return `${paint(it.status.padEnd(4), COLOURS[it.status])}  ${it.name.padEnd(width)}  ${beside}`;
  });
  const count = (status: Finding['status']): number => checks.filter((it) => it.status === status).length;
  const outcome = count('fail') > 0 ? `${plural(count('fail'), 'check')} failed` : 'Control can run';
  return [...rows, '', `${outcome}${count('warn') > 0 ? `, with ${plural(count('warn'), 'warning')}` : ''}.`];
}
