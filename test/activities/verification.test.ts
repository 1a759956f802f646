import { companyCertificate } from '../support/company.ts';
import { startRegistry } from '../support/npm-registry.ts';
import { done, FIX, run, shop, turns } from '../world/scripts.ts';
import { SECRETS, SHOP } from '../world/world.ts';
import { useActivities } from './rig.ts';

const NPM_POLICY = 'setup: [npm ci]\nverify: [npm test]\n';
const SANDBOX_TOKEN = 'planted-sandbox-token';
let allowed;
let refused;
let untrusted;

const world = useActivities(async () => {
  [allowed, refused] = await Promise.all([startRegistry(), startRegistry()]);
  untrusted = await startRegistry({ tls: await companyCertificate() });
  const env = { DB_PASSWORD: 'app_password', NPM_TOKEN: SANDBOX_TOKEN, TOKENIZERS_PARALLELISM: 'sometimes' };
  const { '.gitignore': _, ...withoutIgnoreFile } = allowed.files;
  return {
    repos: {
      [SHOP]: shop('\uFEFFVerify:\r\n  - sh check.sh\r\nprotected_paths: [migrations/**]\r\n', {
        '.gitignore': 'cache\n',
      }),
      'acme/npm': { ...withoutIgnoreFile, '.github/control.yaml': NPM_POLICY },
      'acme/elsewhere': { ...refused.files, '.github/control.yaml': NPM_POLICY },
      'acme/db': shop(undefined, { 'compose.yml': 'POSTGRES_PASSWORD: app_password\n' }),
      'acme/untrusted': shop('setup: [npm ci]', untrusted.files),
      'acme/noisy': shop('setup: [\'echo "token $NPM_TOKEN, mode $TOKENIZERS_PARALLELISM"; exit 1\']'),
      'acme/typo': shop('setup: []\nverfy: [sh check.sh]\n'),
    },
    config: { sandbox: { allow_hosts: [allowed.host, untrusted.host], env }, budget: { repairs: 1 } },
  };
});
afterAll(() => Promise.all([allowed.close(), refused.close(), untrusted.close()]));

test('npm ci works against an allowed registry, for the agent and for verification, and its files stay out', async () => {
  const agent = turns([run(`node -p "require('add-numbers')(20, 22)" > answer`), done()]);
  const issue = await world.label('Write the answer', { repo: 'acme/npm', agent });
  expect(await issue.reaches('in-review')).toContain('- ✅ setup: `npm ci` passed\n- ✅ verify: `npm test` passed');
  expect(issue.changedFiles()).toEqual(['answer']);
  expect(issue.git('show', `${issue.branch}:answer`)).toBe('42');
  expect(allowed.requests.filter((path) => path.endsWith('.tgz'))).toHaveLength(2);
});

test('a failed setup names the refused host before a token is spent, and a retry uses the mended policy', async () => {
  const issue = await world.label('Write the answer', {
    repo: 'acme/elsewhere',
    agent: turns([run('echo 1 > a'), done()]),
  });
  expect(await issue.reaches('needs-you', refused.host)).toContain('Tokens: 0 of 20,000,000 · Sessions: 0 of');
  expect(issue.calls).toEqual([]);
  expect(refused.requests).toEqual([]);

  await world.github
    .as('maintainer')
    .commitFile(issue.repo, { path: '.github/control.yaml', content: 'verify: [test -f a]' });
  await issue.comment('/control retry');
  expect(await issue.reaches('in-review')).toContain('Sessions: 1 of');
});

test('a broken policy is reported on the Issue with its file, line and key', async () => {
  const issue = await world.label('Fix the total', { repo: 'acme/typo' });
  await issue.reaches('needs-you', '.github/control.yaml:2: verfy: unknown key');
  expect(issue.calls).toEqual([]);
});

test('a change that passes only in its own workspace is never published, and repairs are bounded', async () => {
  const agent = turns([
    run('echo 3 > cache; echo "cat cache" > total.sh; sh check.sh && echo PASSES'),
    done('All green.'),
  ]);
  const issue = await world.label('Fix the total', { agent });
  const comment = await issue.reaches('needs-you', 'still fails after 1 repair');
  expect(issue.calls[1].outputs[0]).toContain('PASSES');
  expect(comment).toMatch(
    /cache: No such file[\s\S]*❌ verify: `sh check.sh` failed with exit code 1[\s\S]*Sessions: 2 of/,
  );
  expect(world.github.branchSha(SHOP, issue.branch)).toBeUndefined();
});

test("a protected path is not published until a maintainer allows it, and the base's commands still judge it", async () => {
  const edits = `${FIX}; mkdir migrations; echo 1 > migrations/001_init.sql; echo 'verify: ["false"]' > .github/control.yaml`;
  const issue = await world.label('Fix the total', { agent: turns([run(edits), done()]) });
  await issue.reaches('needs-you', 'protected path: .github/control.yaml, migrations/001_init.sql');
  await issue.comment('/control allow .github/**', 'stranger');
  await issue.comment('/control alow migrations/');
  await issue.reaches('needs-you', 'A command from maintainer was not understood');
  await issue.comment('/control allow migrations/', 'colleague');
  await issue.reaches('needs-you', 'protected path: .github/control.yaml.');
  expect(world.github.branchSha(SHOP, issue.branch)).toBeUndefined();

  await issue.comment('/control allow `.github/control.yaml`');
  expect(await issue.reaches('in-review')).toMatch(
    /`migrations\/` \(allowed by colleague\)[\s\S]*✅ verify: `sh check.sh`[\s\S]*Sessions: 1 of/,
  );
});

test('a change that holds a configured secret is not published, not even in the history of its repair', async () => {
  const leak = `${FIX}; printf '\\0%s' ${SECRETS.MODEL_KEY} > blob.bin; git add -A; git commit -qm leak`;
  const issue = await world.label('Fix the total', { agent: turns([run(leak), done()], [run('rm blob.bin'), done()]) });
  await issue.reaches('needs-you', "one of the operator's secrets, in blob.bin");
  expect(issue.pulls).toEqual([]);

  await issue.comment('/control retry');
  await issue.reaches('in-review');
  expect(issue.calls.at(-1).prompts.at(-1)).toContain('blob.bin');
  expect(issue.git('log', '--name-only', '--format=', `main..${issue.branch}`)).toBe('total.sh');
});

test('a value of sandbox.env is a secret, except where the repository has it already', async () => {
  const agent = turns([run(`${FIX}; echo "password: $DB_PASSWORD" >> compose.yml`), done()]);
  const issues = [await world.label('Add it', { agent }), await world.label('Add it', { agent, repo: 'acme/db' })];
  await issues[0].reaches('needs-you', "one of the operator's secrets, in compose.yml");
  await issues[1].reaches('in-review');
});

test('a registry whose authority is not in ca_file is named on the Issue, with the remedy', async () => {
  const issue = await world.label('Fix the total', { repo: 'acme/untrusted' });
  await issue.reaches('needs-you');
  expect(JSON.stringify(issue.comments)).toMatch(/certificate of 127.*Set ca\\*_file/);
});

test('a secret in sandbox.env that setup prints does not reach the Issue', async () => {
  const issue = await world.label('Fix the total', { repo: 'acme/noisy' });
  await issue.reaches('needs-you');
  expect(JSON.stringify(issue.comments)).toContain('token [secret], mode sometimes');
  expect(JSON.stringify([issue.comments, world.log])).not.toContain(SANDBOX_TOKEN);
});

test('a secret in sandbox.env is not published when the agent writes it to .npmrc', async () => {
  const agent = turns([run(`${FIX}; echo "//npm.test/:_authToken=$NPM_TOKEN" >> .npmrc`), done()]);
  const issue = await world.label('Fix the total', { agent });
  await issue.reaches('needs-you');
  expect(JSON.stringify(issue.comments)).toMatch(/secret.*\.npmrc|\.npmrc.*secret/);
  expect(issue.pulls).toEqual([]);
  expect(JSON.stringify([issue.comments, world.log])).not.toContain(SANDBOX_TOKEN);
});
