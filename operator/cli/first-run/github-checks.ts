import { formatHost } from '../../../adapters/gateway/host-rules.ts';
import { DirectClient } from '../../../adapters/github/direct-client.ts';
import { controlLabels, missingLabels } from '../../../adapters/github/labels.ts';
import { readCommittedPolicy, readProjectFiles } from '../../../adapters/github/project-files.ts';
import type { Config } from '../../../config/control-schema.ts';
import { POLICY_PATH } from '../../../config/policy.ts';
import { hostOf } from '../../../config/proxy.ts';
import { servesRepo } from '../../../config/registries.ts';
import type { Secrets } from '../../../config/secrets.ts';
import { SetupError } from '../../../core/errors.ts';
import type { Redactor } from '../../../core/redactor.ts';
import { checkAccess } from './access-checks.ts';
import { type CheckResult, check, type Finding, fail, ok, warn } from './findings.ts';
import { githubAdvice } from './github-advice.ts';
import { reviewPolicy } from './policy-review.ts';
import { checkRules } from './rule-checks.ts';

export async function checkGitHub(config: Config, secrets: Secrets, redactor: Redactor): Promise<Finding[]> {
  const { api_url: apiUrl, app_id: appId } = config.github;
  const advice = (error: unknown): string =>
    error instanceof SetupError
      ? 'Give Control a token with write access to the repositories, or the private key of a GitHub App.'
      : githubAdvice(error, appId !== undefined);
  let github: DirectClient | undefined;
  const signIn = await check('github', advice, async () => {
    const client = new DirectClient(apiUrl, secrets.github(), redactor);
    const login = await client.auth.login();
    github = client;
    return ok(`signed in as ${login} at ${new URL(apiUrl).host}`);
  });

  const findings = [signIn];
  // One repository at a time, as GitHub limits concurrent requests.
  for (const repo of config.repos) {
    const client = github;
    const access = await check(repo, advice, () =>
      client ? checkAccess(client, repo, apiUrl) : warn('Not tried', 'Fix the sign-in to GitHub first.'),
    );
    findings.push(access);
    if (!client || access.status === 'fail') continue;
    findings.push(await check(`${repo} labels`, advice, () => checkLabels(client, repo, config)));
    findings.push(await check(`${repo} rules`, advice, () => checkRules(client, config, repo)));
    findings.push(await check(`${repo} policy`, advice, () => checkPolicy(client, repo, config)));
  }
  return findings;
}

async function checkLabels(github: DirectClient, repo: string, { labels, agents }: Config): Promise<CheckResult> {
  const missing = await missingLabels(github, repo, controlLabels(labels, Object.keys(agents)));
  if (missing.length === 0) return ok('all exist');
  return warn(
    `Missing: ${missing.map(({ name }) => name).join(', ')}`,
    'Run "agent-control init", which creates them.',
  );
}

async function checkPolicy(github: DirectClient, repo: string, { sandbox, registries }: Config): Promise<CheckResult> {
  const policy = await readCommittedPolicy(github, repo);
  if (!policy) {
    return warn(
      `There is no ${POLICY_PATH}, so nothing is checked`,
      'Commit the one that "agent-control init" proposes.',
    );
  }
  if ('problems' in policy) return fail(policy.problems.join('\n'), 'Correct it on the default branch.');
  const { install, setup } = policy.value;
  const files = install.length + setup.length > 0 ? await readProjectFiles(github, repo) : {};
  const served = Object.values(registries).filter((registry) => servesRepo(registry, repo));
  return reviewPolicy(policy.value, files, [
    ...sandbox.allow_hosts,
    ...served.map(({ url }) => formatHost(hostOf(new URL(url)))),
  ]);
}
