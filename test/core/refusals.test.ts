import { sortPullRefusal, sortPushRefusal } from '../../core/pull/refusals.ts';

const rejected = (reason, ...remote) =>
  [
    'To https://github.com/acme/shop.git',
    `!\t${'a'.repeat(40)}:refs/heads/control/issue-503\t[remote rejected] (${reason})`,
    ...remote.map((line) => `remote: ${line}`),
    "error: failed to push some refs to 'https://github.com/acme/shop.git'",
  ].join('\n');
const ruleset = (...lines) =>
  rejected(
    'push declined due to repository rule violations',
    'error: GH013: Repository rule violations found for refs/heads/control/issue-503.',
    ...lines,
  );
const hook = (...lines) => rejected('pre-receive hook declined', ...lines);
const http = (status, said = '') =>
  `remote: ${said}\nfatal: unable to access 'https://github.com/acme/shop.git/': The requested URL returned error: ${status}`;
const workflow = (who, lacks) =>
  `refusing to allow ${who} to create or update workflow \`.github/workflows/ci.yml\` without ${lacks}`;
const TIMEOUT =
  'Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.';
const REF = "'refs/heads/control/issue-503'";

test.each([
  ['lasting', 'A ruleset', ruleset('- Cannot create ref due to creations being restricted.')],
  ['unsigned', 'signed commits', ruleset('- Commits must have verified signatures.')],
  ['lasting', 'found a secret', ruleset('- GITHUB PUSH PROTECTION', '- Push cannot contain secrets')],
  ['lasting', 'found a secret', ruleset('- Push cannot contain secrets', 'path: docs/rate limit.md:3')],
  ['lasting', 'protection rule', rejected('protected branch hook declined', 'error: GH006: Protected branch update')],
  ['lasting', 'larger than GitHub allows.', hook('error: GH001: Large files detected.')],
  ['lasting', 'A ruleset', ruleset('warning: GH001: Large files detected.')],
  ['lasting', 'LFS object', hook('error: GH008: Your push referenced at least 1 unknown Git LFS object:')],
  ['lasting', 'e-mail address', rejected('push declined due to email privacy restrictions')],
  ['lasting', 'e-mail address', hook('error: GH007: Your push would publish a private email address.')],
  ['lasting', 'clashes', rejected(`cannot lock ref ${REF}: 'refs/heads/control' exists; cannot create ${REF}`)],
  ['lasting', 'clashes', rejected('failed to update ref', `error: 'refs/heads/control' exists; cannot create ${REF}`)],
  ['lasting', 'clashes', rejected('directory file conflict')],
  ['lasting', 'archived', http(403, 'This repository was archived so it is read-only.')],
  ['lasting', 'has disabled', http(403, "Repository 'acme/shop' is disabled.")],
  ['lasting', 'single sign-on', http(403, "The 'acme' organization has enabled or enforced SAML SSO.")],
  ['lasting', 'allow list', http(403, 'The repository owner has an IP allow list enabled')],
  ['lasting', 'write access', http(403, 'Permission to acme/shop.git denied to control[bot].')],
  ['lasting', 'write access', 'error: RPC failed; HTTP 403 curl 22'],
  ['lasting', 'quota or budget', 'batch response: This repository exceeded its LFS budget. The account responsible'],
  ['lasting', 'quota or budget', 'batch response: This repository is over its data quota. Account responsible'],
  ['lasting', 'LFS is disabled', 'batch response: Git LFS is disabled for this repository.'],
  ['lasting', 'allows in Git LFS', '[422] Size must be less than or equal to 2147483648'],
  ['lasting', 'reason is below', hook('Only on Tuesdays')],
  ['lasting', 'a proxy on the way', 'error: RPC failed; HTTP 413 curl 22 The requested URL returned error: 413'],
  ['lasting', 'reason is below', http(451)],
  ['lasting', 'reason is below', '[422] The object is not valid'],
  ['workflows', 'Workflows permission', rejected(workflow('a GitHub App', '`workflows` permission'))],
  ['workflows', 'Workflows permission', rejected(workflow('a Personal Access Token', '`workflow` scope'))],
  ['workflows', 'Workflows permission', ruleset(`- ${workflow('an OAuth App', '`workflow` scope')}`)],
  ['credentials', 'does not accept', "fatal: Authentication failed for 'https://github.com/acme/shop.git/'"],
  ['credentials', 'does not accept', "fatal: could not read Username for 'https://github.com': terminal prompts"],
  ['credentials', 'cannot see', "fatal: repository 'https://github.com/acme/shop.git/' not found"],
])('a push is refused for good (%s): %s', (kind, cause, output) => {
  expect(sortPushRefusal(output)).toEqual({ kind, cause: expect.stringContaining(cause) });
});

test.each([
  ['the check of workflows times out', rejected(TIMEOUT)],
  ['it does so inside a ruleset', ruleset(`- ${TIMEOUT}`)],
  ['a server fault', rejected('Internal Server Error')],
  ['a server that is away', rejected('Service Unavailable')],
  ['a fault in writing the ref', rejected('failure', 'fatal error in commit_refs')],
  ['a race for the ref', rejected(`cannot lock ref ${REF}: is at 98bf7e5 but expected 00da1b3`)],
  ['a 502', http(502)],
  ['a 503 in mid-push', 'error: RPC failed; HTTP 503 curl 22'],
  ['a 429', http(429)],
  ['a rate limit under a 403', http(403, 'You have exceeded a secondary rate limit.')],
  ["Git LFS's rate limit", 'batch response: Rate limit exceeded: https://github.com/acme/shop.git/info/lfs'],
  ['no connection', 'fatal: unable to access: Could not resolve host: github.com'],
])('a push is tried again after %s', (_name, output) => {
  expect(sortPushRefusal(output)).toEqual({ kind: 'passing' });
});

const invalid = (error) => `Validation Failed: ${JSON.stringify({ resource: 'PullRequest', ...error })}`;
const custom = (message) => invalid({ code: 'custom', message });

test.each([
  [422, custom('No commits between main and control/issue-1'), 'all of its commits already'],
  [422, invalid({ field: 'base', code: 'invalid' }), 'base branch is gone'],
  [422, custom('The control/issue-1 branch has no history in common with main'), 'nothing in common'],
  [422, custom('A pull request already exists for acme:control/issue-1.'), 'Someone else has opened'],
  [422, custom('must be a collaborator'), 'only from collaborators'],
  [422, custom('Something new'), 'reason is below'],
  [410, 'Pull requests are disabled for this repo', 'turned off'],
  [404, 'Not Found', 'turn them off'],
  [403, 'Resource not accessible by integration', 'Pull requests permission'],
  [403, 'Repository was archived so is read-only.', 'is archived'],
  [403, 'Resource protected by organization SAML enforcement.', 'single sign-on'],
  [451, 'Repository access blocked', 'has disabled'],
])('a pull request is refused for good with %i, %s', (status, message, cause) => {
  expect(sortPullRefusal(status, message)).toEqual({ kind: 'lasting', cause: expect.stringContaining(cause) });
});

test.each([
  [422, custom('was submitted too quickly')],
  [422, invalid({ field: 'head', code: 'invalid' })],
  [403, 'You have exceeded a secondary rate limit.'],
  [429, 'Too Many Requests'],
  [502, 'Bad Gateway'],
  [undefined, 'other side closed'],
])('a pull request is tried again after %s, %s', (status, message) => {
  expect(sortPullRefusal(status, message)).toEqual({ kind: 'passing' });
});
