import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, useShell } from '../cli/launch.ts';
import { eventually } from '../support/eventually.ts';

const shell = useShell();

function temporalPid() {
  return eventually(() => {
    const folder = shell.leftovers.find((name) => name.startsWith('control-demo-'));
    const pid = Number(readFileSync(join(shell.tmp, folder, 'data/temporal/server.pid'), 'utf8'));
    expect(pid).toBeGreaterThan(0);
    return pid;
  });
}

async function expectCleanedUp(pid) {
  expect(shell.leftovers).toEqual([]);
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'));
}

test('with Pi it stays up with working links, beside a second demo, and shows done after the merge', async () => {
  const demo = shell.start(['demo', '--agent', 'pi']);
  const pid = await temporalPid();
  const second = shell.run(['demo', '--once', '--json']);
  await demo.prints(/curl .*\n/);
  expect(demo.stderr).toMatch(/\$ cat total\.js.*✗ node test\.js.*✓ node test\.js/s);
  expect(demo.stdout).toMatch(/^\+.*Math\.round.*Control: in-review.*Agent: pi/ms);

  const [dashboard, ...links] = demo.stdout.match(/http:\S+/g);
  const [page, token] = dashboard.split('#token=');
  expect(await (await fetch(page)).text()).toContain('<title>Control</title>');
  const listing = await fetch(`${page}api/status`, { headers: { authorization: `Bearer ${token}` } });
  expect((await listing.json()).issues).toMatchObject([{ issue: 'acme/shop#1' }]);
  expect(links).toHaveLength(3);
  for (const link of links) expect((await fetch(link)).status).toBe(200);
  expect(await (await fetch(links[1])).text()).toContain('Math.round');
  expect((await fetch(links[2].replace('/namespaces', '/api/v1/namespaces'))).status).toBe(200);

  execSync(/curl .*/.exec(demo.stderr)[0], { stdio: 'ignore' });
  await demo.prints(/^done /m);
  expect((await second).code).toBe(0);
  demo.ctrlC();
  expect((await demo.ended).code).toBe(0);
  await expectCleanedUp(pid);
});

test('where bubblewrap cannot run, it says so and goes on', async () => {
  const { code, stdout, stderr } = await shell.run(['demo', '--once', '--json'], {
    env: { PATH: shell.pathWithoutBubblewrap },
  });
  expect(stderr).toMatch(/uid map: Permission denied.*goes on without a sandbox.*FAIL {2}two mugs.*in-review/s);
  expect(code).toBe(0);
  expect(JSON.parse(stdout).phase).toBe('in-review');
  expect(shell.leftovers).toEqual([]);
});

test('Ctrl-C before anything has started leaves nothing', async () => {
  const demo = shell.start(['demo']);
  await demo.prints('The model is scripted');
  demo.ctrlC();
  expect(await demo.ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/Interrupted\.\n$/) });
  expect(shell.leftovers).toEqual([]);
});

test.each([
  ['Ctrl-C while Temporal starts', 'starting', (demo) => demo.ctrlC()],
  ['SIGTERM while Temporal starts', 'starting', (demo) => demo.child.kill('SIGTERM')],
  ['Ctrl-C while the agent works', /^working /m, (demo) => demo.ctrlC()],
  ['a closed terminal', /^label /m, (demo) => demo.child.kill('SIGHUP')],
  ['a closed pipe', 'starting', (demo) => demo.child.stderr.destroy()],
])('%s leaves no folder and no Temporal', async (_name, moment, interrupt) => {
  const demo = shell.start(['demo']);
  const pid = await temporalPid();
  await demo.prints(moment);
  interrupt(demo);
  expect(await demo.ended).toMatchObject({ code: 1, stdout: '' });
  await expectCleanedUp(pid);
});

test('npm start -- --once runs the demo where there is no control.yaml', async () => {
  if (existsSync(join(ROOT, 'control.yaml'))) throw new Error('Move control.yaml aside: npm start would serve it.');
  const env = { npm_config_update_notifier: 'false' };
  const { code, stdout, stderr } = await shell.run(['start', '--', '--once'], { program: 'npm', cwd: ROOT, env });
  expect(stderr).toMatch(/There is no control\.yaml.*The model is scripted.*in-review/s);
  expect(stdout).toMatch(/The diff.*Control: in-review.*Pull request +http:/s);
  expect(code).toBe(0);
});

test.each([
  [
    '--plan',
    /The agent's plan.*`total\.js`.*\/control approve plan".*✓ node test\.js/s,
    'version 1, approved by maintainer',
  ],
  ['--pull-request', /✗ node test\.js.*Math\.round.*✓ node test\.js/s, "Control's comment on the pull request"],
])('%s shows its story', async (flag, story, result) => {
  const { code, stdout, stderr } = await shell.run(['demo', flag, '--once']);
  expect([code, stderr, stdout]).toEqual([0, expect.stringMatching(story), expect.stringContaining(result)]);
});
