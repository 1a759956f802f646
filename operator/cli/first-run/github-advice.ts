import { GitHubError } from '../../../adapters/github/errors.ts';
import { isRateLimit } from '../../../adapters/github/quota.ts';

/** What to do about a failed call. */
export function githubAdvice(error: unknown, isApp: boolean): string {
  if (!(error instanceof GitHubError) || error.status === undefined) {
    return 'Check github.api_url and ca_file, and the variables HTTPS_PROXY and NO_PROXY.';
  }
  if (isRateLimit(error)) return "Wait until GitHub's rate limit ends.";
  if (error.status >= 500) return 'GitHub is failing. Try again later.';
  if (isApp) {
    return error.status === 401
      ? "Check that github.app_id and github.private_key_file belong to one App, and this machine's clock."
      : 'Check the name in repos, and that the App is installed there with the permissions that Control needs.';
  }
  return error.status === 401
    ? 'The token is wrong or has expired. Put a new one in GITHUB_TOKEN, or in github.token_file if that is set.'
    : 'Check the name in repos, and that the token has write access to that repository.';
}
