import { join } from 'node:path';
import { omit, without } from 'es-toolkit';
import { createRepository } from '../../simulator/git-repository.ts';
import { LABELS, useFirstRun } from '../first-run/setting.ts';
import { installApp, manifestFor } from '../github/clients.ts';

const the = useFirstRun();
const POLICY = { '.github/control.yaml': 'verify: [git log]' };
beforeAll(() => the.addRepository('acme/shop', POLICY));

function signInAsApp(options, repos = ['acme/shop']) {
  const { appId, privateKey } = installApp(the.github, options);
  the.shell.write('app.pem', privateKey);
  return the.configure({ repos, github: { app_id: appId, private_key_file: 'app.pem' } });
}
const quickDoctor = (env) => the.doctor(env, ['--quick']);

test('init and doctor wait for a token that GitHub learns of 5 s late', async () => {
  await signInAsApp({ id: 1, tokenDelayMs: 5000 });
  expect(await the.run(['init'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Created agent, ') });
  expect(await the.doctor()).toMatchObject({
    failed: [],
    found: { 'acme/shop': 'ok: the App has every permission', 'acme/shop checkout': expect.stringMatching(/^ok/) },
  });
});

test('an App that Control can run with is still told what it lacks, and what that costs', async () => {
  const manifest = manifestFor(the.github);
  const default_events = without(manifest.default_events, 'check_suite');
  await signInAsApp({ id: 2, manifest: { ...manifest, default_events }, permissions: { actions: 'read' } });
  const { failed, found } = await quickDoctor();
  expect(failed).toEqual([]);
  expect(found['acme/shop']).toMatch(
    /^warn: .*lacks actions: write, so no failed job is run again\n.*subscribe to check_suite,.* \| .*\/settings\/installations\/\d+/,
  );
});

test('an App that cannot read workflow runs fails', async () => {
  const default_permissions = omit(manifestFor(the.github).default_permissions, ['actions']);
  await signInAsApp({ id: 3, manifest: { default_permissions } });
  expect((await quickDoctor()).found['acme/shop']).toMatch(/^fail: The App lacks actions: write \|/);
});

test('a fine-grained token is refused for a private repository, by init and by doctor', async () => {
  const source = join(the.shell.dir, 'source');
  await createRepository(source, POLICY);
  await the.github.addRepository('acme/closed', source, { private: true });
  await the.github.addRepository('acme/open', source, { private: false });
  const permissions = {
    contents: 'write',
    issues: 'write',
    pull_requests: 'write',
    statuses: 'read',
    actions: 'write',
  };
  const env = { GITHUB_TOKEN: the.github.addFineGrainedToken('control', permissions) };
  await the.configure({ repos: ['acme/closed', 'acme/open'] });

  const { code, stdout } = await the.run(['init', '--json'], env);
  const [closed, open] = JSON.parse(stdout).repos;
  expect([code, open.problem, closed.labelsCreated]).toEqual([1, undefined, LABELS]);
  expect(closed.problem).toMatch(/^A fine-grained token cannot read its checks.*\nUse a GitHub App.* classic token/);
  const { failed, found } = await quickDoctor(env);
  expect(failed).toEqual(['acme/closed']);
  expect(found['acme/closed']).toBe(`fail: ${closed.problem.replace('\n', ' | ')}`);
});

test('pull requests that are turned off fail, and those kept to collaborators trouble only an App', async () => {
  const repos = ['acme/off', 'acme/restricted'];
  for (const repo of repos) await the.addRepository(repo, POLICY);
  the.github.configureRepository('acme/off', { has_pull_requests: false });
  the.github.configureRepository('acme/restricted', { pull_request_creation_policy: 'collaborators_only' });
  const off = expect.stringMatching(/^fail: Its pull requests are turned off \| Turn them on/);

  await the.configure({ repos });
  expect(await the.run(['init'])).toMatchObject({ code: 1, stdout: expect.stringContaining('are turned off') });
  expect((await quickDoctor()).found).toMatchObject({
    'acme/off': off,
    'acme/restricted': expect.stringMatching(/^ok/),
  });
  await signInAsApp({ id: 4 }, repos);
  expect((await quickDoctor()).found).toMatchObject({
    'acme/off': off,
    'acme/restricted': expect.stringMatching(/^warn: Only collaborators/),
  });
});
