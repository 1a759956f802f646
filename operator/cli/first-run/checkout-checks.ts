import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { forbiddenAddresses, operatorsNetwork } from '../../../adapters/gateway/network.ts';
import { Mirror } from '../../../adapters/git/mirror.ts';
import { listTree } from '../../../adapters/git/tree.ts';
import { DirectClient } from '../../../adapters/github/direct-client.ts';
import { repositorySchema } from '../../../adapters/github/repository.ts';
import { operatorsSandbox } from '../../../adapters/sandbox/operators-sandbox.ts';
import { HostFolder, removeTree } from '../../../adapters/store/host-folder.ts';
import { type Built, runChecks } from '../../../adapters/workspaces/build.ts';
import { Checkout } from '../../../adapters/workspaces/checkout.ts';
import { type CommandsRun, failureIn, type Progress } from '../../../adapters/workspaces/commands.ts';
import { InstallCache } from '../../../adapters/workspaces/install-cache.ts';
import { submoduleAccess } from '../../../adapters/workspaces/submodule-access.ts';
import type { Config } from '../../../config/control-schema.ts';
import { commandOf, POLICY_PATH } from '../../../config/policy.ts';
import { type Environment, Secrets } from '../../../config/secrets.ts';
import { short } from '../../../core/names.ts';
import type { Redactor } from '../../../core/redactor.ts';
import { describeCheck } from '../../../core/wording/checks.ts';
import { clip, listSome, oneLine } from '../../../core/wording/text.ts';
import { warn as showProgress } from '../output.ts';
import { type CheckResult, check, type Finding, fail, ok, warn } from './findings.ts';
import { reviewProtectedPaths } from './policy-review.ts';

const OUTPUT_LINES = 12;

export interface CheckoutContext {
  config: Config;
  env: Environment;
  redactor: Redactor;
  signal: AbortSignal;
}

/** Verifies a repository's default branch, in a temporary folder. */
export async function checkCheckout(context: CheckoutContext, repo: string): Promise<Finding[]> {
  const others: Finding[] = [];
  const checkout = await check(
    `${repo} checkout`,
    'Check that git on this host can fetch the repository.',
    async () => {
      const folder = await mkdtemp(join(tmpdir(), 'control-doctor-'));
      const host = await HostFolder.claim(folder);
      try {
        return await host.withScratch((scratch) => tryCheckout(context, repo, { host, scratch }, others));
      } finally {
        host.release();
        await removeTree(folder);
      }
    },
  );
  return [...others, checkout];
}

async function tryCheckout(
  { config, env, redactor, signal }: CheckoutContext,
  name: string,
  { host, scratch }: { host: HostFolder; scratch: string },
  others: Finding[],
): Promise<CheckResult> {
  const secrets = new Secrets(config, env);
  const github = new DirectClient(config.github.api_url, secrets.github(), redactor);
  const token = async (repo: string): Promise<string> => (await github.auth.access(repo)).token;
  const { id, cloneUrl, defaultBranch } = repositorySchema.parse((await github.request('GET', name, '')).data);
  const remote = { url: cloneUrl, token: () => token(name), signal };
  const mirror = new Mirror(join(host.mirrors, 'mirror.git'));

  showProgress(`${name}: checking out ${defaultBranch} (--quick skips this)`);
  const commit = await mirror.fetchBranch(remote, defaultBranch);
  const parsed = commit && (await mirror.readPolicy(commit));
  if (!parsed || 'problems' in parsed) return warn('Not tried', `Fix ${POLICY_PATH} first.`);

  const policy = parsed.value;
  const patterns = reviewProtectedPaths(policy, await listTree(mirror.folder, commit));
  if (patterns) others.push({ name: `${name} protected paths`, ...patterns });

  const sandbox = operatorsSandbox(config, secrets.files(), env);
  const network = operatorsNetwork(config, forbiddenAddresses(config), env);
  const failures: CommandsRun[] = [];
  const built = await runChecks(
    { config, network, redactor, installs: new InstallCache(host, 0) },
    {
      checkout: new Checkout({ folder: join(scratch, 'checkout'), scratch, sandbox, mirror, env: {} }),
      upstream: { id, name, baseBranch: defaultBranch, mirror, remote, submodules: submoduleAccess(config, token) },
      ...{ commit, branch: 'control/doctor', policy, commands: policy.verify.map(commandOf) },
      ...{ signal, keepsGoing: true, progress: progressOf(name, failures) },
    },
  );
  return resultOf(built, failures, `${defaultBranch} (${short(commit)})`);
}

/** On standard error, so that `--json` stays one document. */
function progressOf(repo: string, failures: CommandsRun[]): Progress {
  let startedAt = 0;
  return {
    onStart(stage, command) {
      startedAt = performance.now();
      showProgress(`${repo}: ${stage}: ${command}`);
    },
    onOutput() {},
    onEnd(ended, { output, advice }) {
      const { outcome, passed } = ended;
      if (!passed) failures.push({ checks: [ended], output, advice });
      showProgress(`${repo}:   ${outcome} (${((performance.now() - startedAt) / 1000).toFixed(1)} s)`);
    },
  };
}

function resultOf(built: Built, failures: CommandsRun[], where: string): CheckResult {
  // A failing test must not hide a missing tool in the command after it.
  const worst = failures.find(({ advice }) => advice) ?? failures[0] ?? built;
  const failed = failureIn(worst);
  if (failed) {
    const end = worst.output.trimEnd().split('\n').slice(-OUTPUT_LINES);
    const detail = [`On ${where}, ${failed.stage}: ${describeCheck(failed)}`, ...end.map((line) => clip(line, 200))]
      .join('\n')
      .trimEnd();
    if (worst.advice || failed.stage !== 'verify') return fail(detail, worst.advice || `Fix it in ${POLICY_PATH}.`);
    // An Issue may be about this very failure.
    return warn(detail, 'Until it passes there, only a change that fixes it is published.');
  }
  if (built.altered.length > 0) {
    const files = listSome(
      built.altered.map((path) => oneLine(path, 100)),
      5,
    );
    return warn(
      `All passes on ${where}, but set-up changes tracked files: ${files}`,
      'Commit those changes, or use a command that makes none, such as "npm ci".',
    );
  }
  const stages = [...new Set(built.checks.map(({ stage }) => stage))];
  return ok(stages.length > 0 ? `on ${where}, these pass: ${stages.join(', ')}` : `${where} is checked out`);
}
