import { execFileSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { checkSigningKey } from '../../../adapters/git/signing.ts';
import { useActivities } from '../../activities/rig.ts';
import { opened, project, projects, writes } from '../../world/pulls.ts';

const people = (issue, commit = issue.branch) =>
  issue.git('log', '-1', '--format=%an <%ae>%n%cn <%ce>', commit).split('\n');
const signOff = (issue, commit = issue.branch) =>
  issue.git('log', '-1', '--format=%(trailers:key=Signed-off-by,valueonly)', commit);
const accountOf = async (world, issue) =>
  (await world.github.as('colleague').request('GET', `/repos/${issue.repo}/commits/${issue.head()}`)).data.author
    ?.login;

describe('with a token and a signing key', () => {
  let keyFile;
  const world = useActivities(async ({ dir }) => {
    keyFile = join(dir, 'signing-key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(dir, 'made')]);
    // As a secret is mounted, and as Windows saves it.
    await writeFile(keyFile, (await readFile(join(dir, 'made'), 'utf8')).replaceAll('\n', '\r\n'), { mode: 0o644 });
    return {
      repos: { 'acme/dco': project('sign_off: true\nmerge: auto\n') },
      config: { commits: { signing_key_file: 'signing-key' } },
    };
  });

  test("commits and merges of the base are the account's, signed off and signed", async () => {
    world.github.addRuleset('acme/dco', { signatures: true, requiredChecks: ['ci'], strict: true });
    const issue = await opened(world, 'dco');
    const first = issue.head();
    expect(await accountOf(world, issue)).toBe('control-account');
    await issue.moveBase('news', '1');
    await issue.movesFrom(first);
    for (const commit of [first, issue.head()])
      expect(people(issue, commit)).toEqual([signOff(issue, commit), signOff(issue, commit)]);

    await issue.postStatus('ci', 'success');
    await issue.reaches('in-review', 'The cause may be "Require signed commits"');
    world.github.addSigningKey('control-account', await checkSigningKey(keyFile));
    await issue.reaches('done');
  });

  test('a key that cannot sign is named', async () => {
    const locked = join(world.dir, 'locked');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', 'passphrase', '-f', locked]);
    for (const file of [locked, `${locked}.pub`])
      await expect(checkSigningKey(file)).rejects.toThrow('an SSH private key with no passphrase');
  });
});

describe('with a name and an address', () => {
  const world = useActivities({
    repos: projects(['named']),
    config: { commits: { name: 'Shop Bot', email: 'bot@example.com' } },
  });

  test('commits have those, and no sign-off', async () => {
    const issue = await opened(world, 'named');
    expect([...people(issue), signOff(issue)]).toEqual([
      'Shop Bot <bot@example.com>',
      'Shop Bot <bot@example.com>',
      '',
    ]);
  });
});

describe('as an App', () => {
  const world = useActivities({
    app: {},
    repos: projects(['plain', 'signed', 'branch'], 'sign_off: true\nmerge: auto\nrequired_checks: [ci]\n'),
  });
  const signings = () => world.github.requests().filter(({ route }) => route.endsWith('/git/commits')).length;

  test("a commit is the App's, and GitHub is not asked to sign it", async () => {
    const issue = await opened(world, 'plain');
    expect([await accountOf(world, issue), signings()]).toEqual(['control[bot]', 0]);
  });

  test('where the base requires signatures, GitHub signs the verified tree, and no unsigned commit reaches a branch', async () => {
    world.github.addRuleset('acme/signed', { signatures: true });
    const issue = await world.label('Do the work', { repo: 'acme/signed', agent: writes('work') });
    const { sha: verified } = await issue.advance('publish');
    const status = await issue.reaches('in-review');
    const [{ headSha, body }] = issue.pulls;
    expect(headSha).not.toBe(verified);
    expect(issue.git('log', '-1', '--format=%T %P %B', headSha)).toBe(
      issue.git('log', '-1', '--format=%T %P %B', verified),
    );
    expect(people(issue)[0]).toBe(signOff(issue));
    expect([body, status]).toEqual([expect.stringContaining(headSha), expect.stringContaining(headSha)]);
    expect(world.github.writes().filter(({ sha }) => sha === verified)).toEqual([]);
    expect(issue.git('for-each-ref', 'refs/control')).toBe('');

    await world.github.as('colleague').setStatus(issue.repo, headSha, 'ci', 'success');
    await issue.reaches('done');
  });

  test("it also signs when Control's own branch requires that", async () => {
    world.github.addRuleset('acme/branch', { branch: 'control/issue-1', signatures: true });
    const before = signings();
    await opened(world, 'branch');
    expect(signings()).toBe(before + 1);
  });
});
