import { execSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { basename, join } from 'node:path';
import { stringify } from 'yaml';
import { AUTHOR, NEUTRAL_GIT } from '../../adapters/git/git.ts';
import { openFolderStore } from '../../adapters/store/folder-store.ts';
import { createRepository } from '../../simulator/git-repository.ts';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';
import { LAUNCHER, useShell } from '../cli/launch.ts';
import { startRegistry } from '../support/npm-registry.ts';
import { asRoot, asUser, NOBODY, statusOf, temporalAnswers } from '../support/other-user.ts';
import { asks, done, FIX, fixes, gate, run, shop, turns } from '../world/scripts.ts';

const KEY = 'sk-made-up-live-key';
const NAME = "Ann's shop";
const shell = useShell();
let model;
let script;

beforeEach(async () => {
  script = fixes();
  model = await startScriptedModel({ key: KEY, script: (call) => script(call) });
});
afterEach(() => model.close());

const repo = () => join(shell.dir, NAME);
const sh = (command, cwd = repo()) =>
  execSync(command, {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { PATH: process.env.PATH, ...NEUTRAL_GIT, ...AUTHOR },
  });
const fingerprint = () => sh('find . -type f -exec cksum {} + | sort');
const applyPatch = (output) => sh(/^ {2}(git -C .*)$/m.exec(output)[1], '/');

function live(flags = [], env = { OPENAI_API_KEY: KEY }) {
  const common = ['--repo', NAME, '--task', 'Fix the total\nIt should be 3.', '--endpoint-url', model.url];
  return shell.start(['demo', '--live', '--once', ...common, ...flags], { env });
}

test('it proposes a policy from the lock file, and leaves a patch of the change alone', async () => {
  const registry = await startRegistry();
  try {
    await createRepository(repo(), { ...registry.files, 'notes.txt': 'one\r\ntwo\r\n' });
    sh('git branch control/issue-1 && echo private > uncommitted.txt');
    const before = fingerprint();
    const smuggled = 'diff --git a/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+unverified';
    script = turns([
      run(`ls; printf '\\033]0;title\\007\\033[2J'`),
      run(`sed -i s/two/three/ notes.txt; printf '\\0\\377' > logo.bin; printf '\\033[31m\\n' > colour.txt`),
      done(`Changed \u001b[2Jthe notes.\n---\n${smuggled}`),
    ]);

    const { code, stdout, stderr } = await live(['--model', 'own-model']).ended;

    expect(stderr).toContain('Uncommitted changes are not included.');
    for (const value of ['npm ci', 'npm test', registry.host]) {
      expect(stderr).toContain(`${value}  (proposed from package-lock.json)`);
    }
    expect(stderr).toContain('✓ npm test passed');
    expect(code).toBe(0);
    expect(stdout + stderr).not.toContain('\u001b');
    expect(stdout + stderr).not.toContain(KEY);
    expect(model.calls[0]).toMatchObject({ model: 'own-model', prompts: [expect.stringContaining('It should be 3.')] });
    expect(model.calls[1].outputs[0]).toContain('node_modules');
    expect(model.calls[1].outputs[0]).not.toContain('uncommitted.txt');
    expect(fingerprint()).toBe(before);
    expect(shell.leftovers).toEqual([expect.stringMatching(/\.patch$/)]);

    expect(stdout).toContain('The change is saved as a patch');
    applyPatch(stdout);
    expect(sh('git show --name-only --format=%s')).toBe('Fix the total\n\ncolour.txt\nlogo.bin\nnotes.txt\n');
    expect(readFileSync(join(repo(), 'notes.txt'), 'utf8')).toBe('one\r\nthree\r\n');
    expect([...readFileSync(join(repo(), 'logo.bin'))]).toEqual([0, 255]);
  } finally {
    await registry.close();
  }
});

test("with only an Anthropic key it runs Pi, on a shallow clone and the repository's own policy", async () => {
  await createRepository(join(shell.dir, 'origin'), shop());
  sh('git -C origin commit --allow-empty -m Second', shell.dir);
  sh(`git clone --depth=1 file://${shell.dir}/origin "${NAME}"`, shell.dir);

  const flags = ['--json', '--api', 'anthropic-messages'];
  const { code, stdout, stderr } = await live(flags, { ANTHROPIC_API_KEY: KEY }).ended;

  expect(stderr).toContain('sh check.sh  (from .github/control.yaml)');
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ phase: 'in-review', patch: join(shell.tmp, shell.leftovers[0]) });
  expect(model.calls[0]).toMatchObject({ agent: 'pi', api: 'anthropic-messages' });
  applyPatch(stderr);
  expect(sh('sh total.sh')).toBe('3\n');
});

test('it takes its settings from control.yaml, hides its key file, and keeps work that never passes', async () => {
  await createRepository(repo(), shop());
  const keyFile = join(shell.dir, 'shared/key');
  mkdirSync(join(shell.dir, 'shared'));
  shell.write('shared/key', KEY);
  shell.write('shared/open', 'readable');
  const config = {
    repos: ['acme/elsewhere'],
    agents: { mine: { kind: 'pi', model: 'small', endpoint: 'own' } },
    endpoints: { own: { url: model.url, api: 'openai-chat', key_file: keyFile } },
    budget: { repairs: 1 },
    sandbox: { read_paths: ['shared'], env: { FLAVOUR: 'plum' } },
  };
  shell.write('control.yaml', stringify(config));
  script = turns([run(`${FIX}; echo $FLAVOUR; cat ${shell.dir}/shared/*`), done()]);

  const { code, stdout, stderr } = await live(['--verify', 'echo never good; false'], {}).ended;

  expect(stderr).toMatch(/never good.*The run ended in needs-you\. .* still fails after 1 repair/s);
  expect(code).toBe(1);
  expect(model.calls[1].outputs[0]).toMatch(/plum.*readable/s);
  expect(model.calls[1].outputs[0]).not.toContain(KEY);
  expect(stdout).toContain('NOT verified');
  applyPatch(stdout);
  expect(sh('git show --name-only --format=')).toBe('total.sh\n');
});

test("--install keeps the policy's services and the paths of its checks, and the copy has the tags", async () => {
  const policy = {
    services: { flag: { run: 'touch /tmp/up; sleep 600', ready: 'test -e /tmp/up', timeout: '30s' } },
    verify: ['test -e /tmp/up -a -e ~/installed && git describe --tags', { run: 'false', paths: ['docs/**'] }],
  };
  await createRepository(repo(), shop(stringify(policy)));
  sh('git tag v1');

  const { code, stderr } = await live(['--install', 'touch ~/installed']).ended;

  expect(stderr).toContain('touch ~/installed  (from --install)');
  expect(stderr).toContain('git describe --tags passed');
  expect(code).toBe(0);
});

describe('on a repository with a policy', () => {
  beforeEach(() => createRepository(repo(), shop()));

  test('a question is shown, and ends the run where nobody can answer', async () => {
    script = turns([asks('Should it be 3 or 4?')]);
    const { code, stdout, stderr } = await live(['--json']).ended;
    expect(stderr).toMatch(/agent asks Should it be 3 or 4\?.*ended in needs-you/s);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toEqual({ phase: 'needs-you', pullRequest: null, headSha: null, patch: null });
  });

  test('on a terminal a question can be answered, and the output has colour', async () => {
    script = turns([asks('Should it be 3 or 4?')], [run(FIX), done()]);
    const command = 'exec "$LAUNCHER" demo --live --once --repo "$NAME" --task Fix --endpoint-url "$URL"';
    const env = { OPENAI_API_KEY: KEY, LAUNCHER, NAME, URL: model.url, TERM: 'xterm-256color' };
    const demo = shell.start(['-qec', command, '/dev/null'], { program: 'script', env });
    await demo.prints('you answer');
    demo.child.stdin.write('Three, please.\n');
    const { code, stdout } = await demo.ended;
    expect(stdout).toContain('\u001b[32m+echo $((1 + 2))');
    expect(code).toBe(0);
    expect(model.calls.at(-1).prompts[1]).toContain('Three, please.');
  });

  test('Ctrl-C in the middle of a turn keeps the edits', async () => {
    const thinking = gate(done());
    script = turns([run(FIX), thinking]);
    const demo = live();
    await thinking.reached;
    demo.ctrlC();
    const { code, stdout } = await demo.ended;
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining('NOT verified') });
    expect(shell.leftovers).toEqual([basename(stdout.trim())]);
    applyPatch(stdout);
    expect(sh('sh total.sh')).toBe('3\n');
  });

  test.each([
    ['a refused key', () => model.setKey('another'), /refuses its key \(HTTP 401/],
    ['an outage', () => model.outage({ status: 503, message: 'Overloaded' }), /is not working \(HTTP 503: Overloaded/],
  ])('%s ends the run with the reason', async (_name, fault, reason) => {
    fault();
    const { code, stderr } = await live().ended;
    expect(stderr.trim().split('\n').at(-1)).toMatch(reason);
    expect(code).toBe(1);
    expect(shell.leftovers).toEqual([]);
  });

  test('a key that is revoked midway ends the run, and keeps the edits', async () => {
    script = turns([run(FIX), { fail: { status: 401, message: 'Revoked' } }]);
    const { code, stdout, stderr } = await live().ended;
    expect(stderr).toMatch(/cannot go on.*refuses its key \(HTTP 401: Revoked/);
    expect(code).toBe(1);
    applyPatch(stdout);
    expect(sh('sh total.sh')).toBe('3\n');
  });

  test('a short outage in the middle of paid work is waited out', async () => {
    script = turns([run(FIX), { fail: { status: 503 } }], [{ fail: { status: 503 } }]);
    const demo = live();
    await demo.prints(/^queued +Paused/m);
    script = () => done();
    const { code, stderr } = await demo.ended;
    expect(stderr).toMatch(/Paused: .*is not working.*in-review/s);
    expect(code).toBe(0);
  });

  test('a failed setup shows its output before a token is spent', async () => {
    const { code, stderr } = await live(['--setup', 'echo no compiler; false']).ended;
    expect(stderr).toMatch(/ended in needs-you\. Setup did not finish.*\nno compiler\n.*--setup/);
    expect(code).toBe(1);
    expect(model.calls).toEqual([]);
  });

  test('what cannot work is refused with the fix, before anything starts', async () => {
    mkdirSync(join(shell.dir, 'plain'));
    sh('git init empty', shell.dir);
    await createRepository(join(shell.dir, 'broken'), shop('verify: npm test\n'));
    const withKey = { OPENAI_API_KEY: KEY };
    for (const [flags, env, message] of [
      [[], {}, 'set OPENAI_API_KEY'],
      [[], { ...withKey, PATH: shell.pathWithoutBubblewrap }, 'unprivileged user namespaces'],
      [['--repo', 'plain'], withKey, 'not a git repository'],
      [['--repo', 'missing'], withKey, 'No such file or directory'],
      [['--repo', 'empty'], withKey, 'has no commit yet'],
      [['--repo', 'broken'], withKey, '.github/control.yaml:1: verify: expected a list'],
      [['--config', 'absent.yaml'], withKey, 'Cannot read absent.yaml'],
      [['--allow-host', 'https://own.example'], withKey, 'is not a host'],
    ]) {
      expect(await live(flags, env).ended).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
    }
    expect([...model.calls, ...model.refusals, ...shell.leftovers]).toEqual([]);
  });
});

asRoot("the machine's other users get nothing from its GitHub, API, Temporal or files", async () => {
  await createRepository(repo(), shop());
  const flags = ['--repo', NAME, '--task', 'Fix the total', '--endpoint-url', model.url];
  // As /tmp is, so that only the demo's own modes keep anyone out.
  for (const folder of [shell.dir, shell.tmp]) chmodSync(folder, 0o755);
  const demo = shell.start(['demo', '--live', ...flags], { env: { OPENAI_API_KEY: KEY } });
  await demo.prints(/curl .*\n/);
  const [dashboard, issue, , workflow] = demo.stdout.match(/http:\S+/g).map((link) => new URL(link));
  const guessed = { headers: { authorization: 'token token-maintainer' } };
  const [name] = /[^/]+\/[^/]+/.exec(issue.pathname);
  for (const path of [issue.pathname, `/repos/${name}`, `/${name}.git/info/refs?service=git-upload-pack`]) {
    expect(await asUser(NOBODY, statusOf, issue.origin + path, guessed)).toBe(403);
  }
  expect(await statusOf(`${issue.origin}/repos/${name}`, guessed)).toBe(200);
  const rebound = await new Promise((resolve) => get(issue, { headers: { host: 'rebound.example' } }, resolve));
  expect(rebound.resume().statusCode).toBe(403);
  expect(await asUser(NOBODY, statusOf, `${dashboard.origin}/api/status`)).toBe(401);
  expect(await asUser(NOBODY, statusOf, `${workflow.origin}/api/v1/namespaces/default/workflows`)).toBe(401);

  const folder = shell.leftovers.find((each) => each.startsWith('control-demo-'));
  const claim = await (await openFolderStore(join(shell.tmp, folder, 'data/temporal'))).readDocument('claim');
  const address = `127.0.0.1:${JSON.parse(claim.text).port}`;
  expect([await asUser(0, temporalAnswers, address), await asUser(NOBODY, temporalAnswers, address)]).toEqual([
    true,
    false,
  ]);

  const readable = (paths) =>
    paths.filter((path) => {
      try {
        return process.getBuiltinModule('node:fs').openSync(path);
      } catch {
        return false;
      }
    });
  const left = shell.leftovers.map((each) => join(shell.tmp, each));
  expect(left).toEqual(expect.arrayContaining([expect.stringMatching(/\.patch$/)]));
  expect(await asUser(NOBODY, readable, [shell.tmp, ...left])).toEqual([shell.tmp]);
});
