import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { LAUNCHER, useShell } from '../cli/launch.ts';
import { inOrder } from '../support/in-order.ts';
import { Operator } from '../world/operator.ts';
import { asks, done, FIX, gate, run, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld({ start: false, config: { prices: { 'gpt-6.2-sol': { input: 2, output: 10 } } } });
const api = new Operator(world);
const shell = useShell();
const ESCAPES = '\u001b]0;owned\u0007\u001b[2J\u009b31m';

const args = (...given) => [...given, '--config', world.configFile];
const control = (...given) => shell.run(args(...given));
const json = async (...given) => JSON.parse((await control(...given, '--json')).stdout);
const hasControls = (text) => /[^\P{Cc}\n\t]/u.test(text);

let serve;
let worker;
let first;
let second;
beforeAll(async () => {
  serve = await world.start('serve');
  worker = await world.start('worker');
});

const step = inOrder();

step('paused work shows its place and why it waits', async () => {
  expect(await control('pause')).toEqual({ code: 0, stdout: expect.stringContaining('is paused'), stderr: '' });
  first = api.expectIssue(SHOP);
  const submitted = await json('submit', SHOP, '--title', `Fix ${ESCAPES}it`, '--body', 'The total should be 3.');
  expect(submitted).toMatchObject({ issue: first.name, workflowId: first.workflowId, created: true });
  await first.reaches('queued');
  second = await world.openIssue('Which total?', { by: 'stranger', agent: turns([asks('Net or gross?')]) });
  expect((await control('run', second.name, '--agent', 'pi')).stdout).toContain(`Started ${second.name}`);
  await second.reaches('queued', 'paused');
  expect(await json('run', second.name)).toMatchObject({ started: false });

  const { stdout } = await control('status');
  expect(stdout).toMatch(/^ISSUE +PHASE +AGE +PLACE +TOKENS +COST +TITLE +REASON\n/);
  expect(stdout).toMatch(
    /^acme\/shop#2 +queued +\d+[sm] +2 +0 +\$0\.00 +Which total\? +The operator has paused the queue/m,
  );
  expect(hasControls(stdout)).toBe(false);
  const page = await json('status', '--limit', '1');
  expect(page).toMatchObject({ issues: [{ issue: first.name }], counts: { queued: 2 }, next: '1' });
  expect(await json('status', '--cursor', page.next)).toMatchObject({ issues: [{ issue: second.name }], next: null });
  expect((await api.send('GET', '/metrics')).body).toMatch(/^control_queue_oldest_wait_seconds [1-9]/m);
});

step('logs -f follows the agent live, as text, until the run ends', async () => {
  const held = gate(run(FIX));
  first.script = turns([run(`printf '%s' '${ESCAPES}seen'`), held, done()], [run(FIX), done()]);
  const following = shell.start(args('logs', first.name, '-f'));
  await control('resume');
  await following.prints(/\| .*seen/);
  expect(following.stdout).not.toContain('sed -i');
  await control('tell', first.name, 'Keep it short');
  held.open();
  await first.reaches('in-review');
  await following.prints(/\$ .*sed -i/);
  await following.prints('Keep it short');

  await control('stop', first.name);
  const { code, stdout } = await following.ended;
  expect(code).toBe(0);
  expect(hasControls(stdout)).toBe(false);
  const lines = (await control('logs', first.name, '--json')).stdout;
  expect(hasControls(lines)).toBe(false);
  expect(lines.trim().split('\n').map(JSON.parse)).toContainEqual(
    expect.objectContaining({ type: 'output', text: expect.stringContaining(`${ESCAPES}seen`) }),
  );
});

step('explain says what would unblock it, and retry does', async () => {
  await second.reaches('needs-you');
  const { stdout } = await control('explain', second.name);
  expect(stdout).toContain('needs-you: The agent has a question.');
  expect(stdout).toMatch(/Approval +by the API token's holder/);
  expect(stdout).toMatch(/The agent asks\n +Net or gross\?/);
  expect(stdout).toContain('answer the question on this Issue in a comment');
  await control('retry', first.name);
  await first.reaches('in-review');
  expect(await json('status', first.name)).toMatchObject({
    issue: first.name,
    phase: 'in-review',
    reason: expect.any(String),
    workflowId: first.workflowId,
    pullRequest: expect.stringContaining('/pull/'),
    tokens: (await first.status()).tokens,
    sessions: (await first.record()).spend.length,
  });
});

step('it colours on a terminal', async () => {
  const command = `"$CONTROL" status --config "$CONFIG"`;
  const env = { CONTROL: LAUNCHER, CONFIG: world.configFile, TERM: 'xterm-256color' };
  const { stdout } = await shell.run(['-qec', command, '/dev/null'], { program: 'script', env });
  expect(stdout).toContain('\u001b[33mneeds-you\u001b[39m');
  expect(stdout).not.toContain('\u001b]');
});

test('wrong usage exits 2, and a refusal 1', async () => {
  const fails = (code, text) => ({ code, stdout: '', stderr: expect.stringContaining(text) });
  expect(await control('stop', '12')).toEqual(fails(2, 'expected owner/repo#12'));
  expect(await control('submit', SHOP)).toEqual(fails(2, '--title'));
  expect(await control('status', `${SHOP}#99`)).toEqual(fails(1, 'no record'));
  expect(await shell.run(['status'])).toEqual(fails(2, 'there is no control.yaml here'));
  shell.write('control.yaml', 'repos: [acme/shop]\nlisten: { api: 127.0.0.2:1 }');
  expect(await shell.run(['status'], { env: { CONTROL_API_TOKEN: 'mine' } })).toEqual(
    fails(2, 'name it with --config'),
  );
  const { token } = await json('token', '--read-only');
  const env = { CONTROL_API_URL: api.url, CONTROL_API_TOKEN: token };
  expect(await shell.run(['pause'], { env })).toEqual(fails(1, 'may only read'));
  expect((await json('dashboard')).url).toBe(`${api.url}/#token=${api.token}`);
});

test('drain takes a host out of work', async () => {
  const [{ name }] = (await json('queue')).hosts;
  expect((await control('drain', name)).code).toBe(0);
  expect((await control('queue')).stdout).toMatch(new RegExp(`${name} +0 of 4 +drained`));
});

step('status lists with the workers down, and with all of Control down; mcp says that it is unreachable', async () => {
  const mcp = new Client({ name: 'test', version: '1' });
  const { PATH, HOME, XDG_CACHE_HOME } = process.env;
  await mcp.connect(
    new StdioClientTransport({ command: LAUNCHER, args: args('mcp'), env: { PATH, HOME, XDG_CACHE_HOME } }),
  );
  const listed = [
    { issue: second.name, phase: 'needs-you' },
    { issue: first.name, phase: 'in-review' },
  ];
  try {
    await worker.kill();
    expect((await json('status')).issues).toMatchObject(listed);
    expect((await mcp.callTool({ name: 'status', arguments: {} })).structuredContent.issues).toMatchObject(listed);
    expect(await control('queue')).toMatchObject({ code: 1, stderr: expect.stringContaining('No worker is running') });

    await serve.kill();
    const { code, stdout, stderr } = await control('status', '--json');
    expect({ code, issues: JSON.parse(stdout).issues }).toMatchObject({ code: 0, issues: listed });
    expect(stderr).toContain('This is what it last recorded');
    expect(await control('stop', first.name)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('unreachable'),
    });
    expect(await mcp.callTool({ name: 'status', arguments: {} })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(`Control is unreachable at ${api.url}`) }],
    });
  } finally {
    await mcp.close();
  }
});
