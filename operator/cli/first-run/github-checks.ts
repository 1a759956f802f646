import { formatHost } from '../../../adapters/gateway/host-rules.ts';
import { readInstallUrl } from '../../../adapters/github/app-manifest.ts';
import { DirectClient } from '../../../adapters/github/direct-client.ts';
import { unlessStatus } from '../../../adapters/github/errors.ts';
import { readInstallation } from '../../../adapters/github/installation.ts';
import { controlLabels, missingLabels } from '../../../adapters/github/labels.ts';
import {
  APP_PERMISSIONS,
  lackedByApp,
  lackedByToken,
  type PermissionName,
  type RepositoryAccess,
  readAccess,
} from '../../../adapters/github/permissions.ts';
import { readCommittedPolicy, readProjectFiles } from '../../../adapters/github/project-files.ts';
import type { Config } from '../../../config/control-schema.ts';
import { POLICY_PATH } from '../../../config/policy.ts';
import { hostOf } from '../../../config/proxy.ts';
import { servesRepo } from '../../../config/registries.ts';
import type { Secrets } from '../../../config/secrets.ts';
import { SetupError } from '../../../core/errors.ts';
import type { Redactor } from '../../../core/redactor.ts';
import { type CheckResult, check, type Finding, fail, ok, warn } from './findings.ts';
import { githubAdvice } from './github-advice.ts';
import { reviewPolicy } from './policy-review.ts';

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
      client ? checkAccess(client, repo) : warn('Not tried', 'Fix the sign-in to GitHub first.'),
    );
    findings.push(access);
    if (!client || access.status === 'fail') continue;
    findings.push(await check(`${repo} labels`, advice, () => checkLabels(client, repo, config)));
    findings.push(await check(`${repo} policy`, advice, () => checkPolicy(client, repo, config)));
  }
  return findings;
}

async function checkAccess(github: DirectClient, repo: string): Promise<CheckResult> {
  const installation = github.auth.isApp ? await readInstallation(github, repo) : undefined;
  if (github.auth.isApp && !installation) {
    return fail(
      'The App is not installed there',
      `Check the name in repos, or install it: ${await readInstallUrl(github)}`,
    );
  }
  if (installation?.suspended_at) return fail('The App is suspended', `Unsuspend it: ${installation.html_url}`);
  const appLacks = installation ? lackedByApp(installation) : [];
  const addIt = `Add that in the App's settings, then accept it: ${installation?.html_url}`;
  // Without these, the calls below would fail and hide the cause.
  if (appLacks.some((name) => name !== 'actions')) return missingPermissions('The App', appLacks, addIt);

  const access = await readAccess(github, repo);
  const problem = repositoryProblem(access) ?? (installation ? undefined : tokenProblem(access));
  if (problem) return problem;
  const branch = github.request('GET', repo, '/branches/{branch}', { branch: access.default_branch });
  if (!(await unlessStatus([404], branch))) return fail('It has no commit', `Push one to ${access.default_branch}.`);
  if (installation)
    return appLacks.length > 0 ? missingPermissions('The App', appLacks, addIt) : ok('the App has every permission');

  const lacks = await lackedByToken(github, repo, access);
  const classic = lacks.includes('checks') ? ' If it offers no Checks, use a classic token or an App.' : '';
  if (lacks.length > 0) return missingPermissions('The token', lacks, `Add that in the token's settings.${classic}`);
  const untried = access.scopes ? '' : '; writing to Issues and pull requests was not tried';
  return ok(`the token can push, and read Issues, pull requests and CI${untried}`);
}

function repositoryProblem({ archived, has_issues }: RepositoryAccess): CheckResult | undefined {
  if (archived) return fail('It is archived', 'Unarchive it in its settings, or remove it from repos.');
  return has_issues ? undefined : fail('Its Issues are turned off', 'Turn them on in its settings, under Features.');
}

function tokenProblem({ permissions, scopes, private: isPrivate }: RepositoryAccess): CheckResult | undefined {
  if (!permissions?.push) return fail("The token's user has no write access", 'Give that user the Write role there.');
  if (!scopes || scopes.includes('repo') || (!isPrivate && scopes.includes('public_repo'))) return undefined;
  return fail('The token lacks the scope "repo"', "Add it in the token's settings.");
}

/** Without the Actions permission, Control loses only the logs of failed jobs. */
function missingPermissions(who: string, names: PermissionName[], fix: string): CheckResult {
  const list = names.map((name) => `${name}: ${APP_PERMISSIONS[name]}`).join(', ');
  return (names.every((name) => name === 'actions') ? warn : fail)(`${who} lacks ${list}`, fix);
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
