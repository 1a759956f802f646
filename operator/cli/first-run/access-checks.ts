import { eventsLackedBy, readInstallUrl } from '../../../adapters/github/app-manifest.ts';
import type { DirectClient } from '../../../adapters/github/direct-client.ts';
import { unlessStatus } from '../../../adapters/github/errors.ts';
import { type Installation, readInstallation } from '../../../adapters/github/installation.ts';
import {
  APP_PERMISSIONS,
  lackedByApp,
  lackedByToken,
  mayReadChecks,
  type PermissionName,
  type RepositoryAccess,
  readAccess,
} from '../../../adapters/github/permissions.ts';
import { type CheckResult, fail, ok, warn } from './findings.ts';

export async function checkAccess(github: DirectClient, repo: string, apiUrl: string): Promise<CheckResult> {
  const installation = github.auth.isApp ? await readInstallation(github, repo) : undefined;
  if (github.auth.isApp && !installation) {
    return fail(
      'The App is not installed there',
      `Check the name in repos, or install it: ${await readInstallUrl(github)}`,
    );
  }
  // First, as the calls below would fail and hide the cause.
  const unusable = installation && installationProblem(installation);
  if (unusable) return unusable;

  const access = await readAccess(github, repo);
  const problem =
    repositoryProblem(access) ??
    (installation ? undefined : tokenProblem(access)) ??
    (await fineGrainedProblem(github, repo, access));
  if (problem) return problem;
  const branch = github.request('GET', repo, '/branches/{branch}', { branch: access.default_branch });
  if (!(await unlessStatus([404], branch))) return fail('It has no commit', `Push one to ${access.default_branch}.`);
  return installation ? reviewApp(installation, access, apiUrl) : tryToken(github, repo, access);
}

export function repositoryProblem(access: RepositoryAccess): CheckResult | undefined {
  if (access.archived) return fail('It is archived', 'Unarchive it in its settings, or remove it from repos.');
  const turnOn = 'Turn them on in its settings, under Features.';
  if (!access.has_issues) return fail('Its Issues are turned off', turnOn);
  return access.has_pull_requests ? undefined : fail('Its pull requests are turned off', turnOn);
}

/** GitHub offers such a token no Checks permission, so it reads only the checks that are public. */
export async function fineGrainedProblem(
  github: DirectClient,
  repo: string,
  access: RepositoryAccess,
): Promise<CheckResult | undefined> {
  if (!github.auth.isFineGrained || (await mayReadChecks(github, repo, access))) return undefined;
  return fail(
    'A fine-grained token cannot read its checks, so Control could not follow CI',
    'Use a GitHub App, which "agent-control init --app" makes, or a classic token with the scope "repo".',
  );
}

function installationProblem(installation: Installation): CheckResult | undefined {
  if (installation.suspended_at) return fail('The App is suspended', `Unsuspend it: ${installation.html_url}`);
  const lacks = lackedByApp(installation);
  return lacks.length > 0 ? fail(`The App lacks ${withLevels(lacks)}`, addToApp(installation)) : undefined;
}

/** What Control can run without. */
function reviewApp(installation: Installation, access: RepositoryAccess, apiUrl: string): CheckResult {
  const events = eventsLackedBy(installation, apiUrl);
  const gaps = [
    installation.permissions.actions !== 'write' && 'The App lacks actions: write, so no failed job is run again',
    events.length > 0 && `The App does not subscribe to ${events.join(', ')}, so that news waits for the next poll`,
  ].filter((gap) => gap !== false);
  if (gaps.length > 0) return warn(gaps.join('\n'), addToApp(installation));
  // A token's user is one, or would have no write access.
  if (access.pull_request_creation_policy !== 'collaborators_only') return ok('the App has every permission');
  return warn(
    'Only collaborators may open pull requests there, and GitHub does not show whether the App counts as one',
    'If its first pull request is refused, let all users open them in the settings, under Features.',
  );
}

function addToApp({ html_url }: Installation): string {
  return `Add that in the App's settings, then accept it: ${html_url}`;
}

function tokenProblem({ permissions, scopes, private: isPrivate }: RepositoryAccess): CheckResult | undefined {
  if (!permissions?.push) return fail("The token's user has no write access", 'Give that user the Write role there.');
  if (!scopes || scopes.includes('repo') || (!isPrivate && scopes.includes('public_repo'))) return undefined;
  return fail('The token lacks the scope "repo"', "Add it in the token's settings.");
}

async function tryToken(github: DirectClient, repo: string, access: RepositoryAccess): Promise<CheckResult> {
  const lacks = await lackedByToken(github, repo, access);
  const classic = lacks.includes('checks') ? ' If it offers no Checks, use a classic token or an App.' : '';
  if (lacks.length > 0)
    return fail(`The token lacks ${withLevels(lacks)}`, `Add that in the token's settings.${classic}`);
  const untried = access.scopes ? '' : '; writing to Issues, pull requests and Actions was not tried';
  return ok(`the token can push, and read Issues, pull requests and CI${untried}`);
}

function withLevels(names: PermissionName[]): string {
  return names.map((name) => `${name}: ${APP_PERMISSIONS[name]}`).join(', ');
}
