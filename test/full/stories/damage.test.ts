import { globSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tokensSpent } from '../../../core/issue/spend.ts';
import { Operator } from '../../world/operator.ts';
import { asks, done, FIX, gate, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const INSTALLS = 'acme/installs';
const world = useWorld({
  repos: {
    [SHOP]: shop(),
    [INSTALLS]: shop('install: [echo whole > ~/tool]\nverify: [grep -q whole ~/tool, sh check.sh]\n'),
  },
  config: { discovery: { every: '2s' } },
});
const operator = new Operator(world);

function find(pattern) {
  const found = globSync(pattern, { cwd: world.dir }).map((path) => join(world.dir, path));
  expect(found).not.toEqual([]);
  return found;
}
const cutShort = (pattern) => {
  for (const file of find(pattern)) truncateSync(file, Math.floor(statSync(file).size / 2));
};
const filesOf = ({ workflowId }) => `store/issues/${workflowId}`;
const workspaceOf = ({ workflowId }) => `data/hosts/1/workspaces/${workflowId}.1`;
const loseWorkspace = (issue) => rmSync(find(workspaceOf(issue))[0], { recursive: true });
const isLogged = (text) => world.eventually(() => expect(world.log.join('\n')).toContain(text));

/** An Issue with unpublished edits, which waits for an answer. */
async function waitingIssue() {
  const edits = run(`${FIX}; echo kept > notes.txt`);
  const agent = (call) =>
    call.prompts.join().includes('Three.') ? done() : call.step === 0 ? edits : asks('Which total?');
  const issue = await world.label('Fix the total', { agent });
  await issue.reaches('needs-you', 'has a question');
  await issue.settles();
  return issue;
}

async function expectDelivered(issue) {
  await issue.reaches('in-review');
  expect(issue.pulls).toHaveLength(1);
  expect(issue.changedFiles()).toEqual(['notes.txt', 'total.sh']);
}

test('a record that is cut short holds its own Issue, which keeps its spend and goes on after a retry', async () => {
  const waiting = gate(done());
  const issue = await world.label('Fix the total', {
    agent: turns([run(`${FIX}; echo kept > notes.txt`), waiting], [done()]),
  });
  await waiting.reached;
  const spent = await world.eventually(async () => {
    const tokens = tokensSpent(await issue.record());
    expect(tokens).toBeGreaterThan(0);
    return tokens;
  });
  await world.control.stop();
  cutShort(`store/records/${issue.workflowId}~document/text-*`);
  await world.start();

  await issue.reaches('needs-you', `records/${issue.workflowId} was damaged`);
  await (await world.label('Another')).reaches('in-review');
  const { body } = await operator.get('explain', { issue: issue.name });
  expect(body).toMatchObject({
    reason: expect.stringContaining('was damaged'),
    unblock: expect.stringContaining('retry'),
  });
  expect(tokensSpent(await issue.record())).toBeGreaterThanOrEqual(spent);
  expect((await operator.post('retry', { issue: issue.name })).status).toBe(200);
  await expectDelivered(issue);
});

test('with no copy of the record, only a new label starts work, and the spend still counts', async () => {
  const issue = await waitingIssue();
  const spent = tokensSpent(await issue.record());
  const calls = issue.calls.length;
  rmSync(find(`store/copies/records/${issue.workflowId}`)[0]);
  cutShort(`store/records/${issue.workflowId}~document/text-*`);
  await issue.comment('Three.');
  await issue.reaches('needs-you', /has no copy.*remove the label and add it again/s);
  expect([issue.calls.length, tokensSpent(await issue.record())]).toEqual([calls, spent]);
  await issue.relabel();
  await expectDelivered(issue);
});

test('an approved text that is cut short never reaches the agent, and a new label brings it back', async () => {
  const issue = await waitingIssue();
  const calls = issue.calls.length;
  cutShort(`${filesOf(issue)}/messages/task-*`);
  await issue.comment('Three.');
  await issue.reaches('needs-you', 'It held the approved text');
  expect(issue.calls).toHaveLength(calls);
  await issue.relabel();
  await expectDelivered(issue);
});

test.each([
  ['tree.bundle', (issue) => `${filesOf(issue)}/checkpoints/*/tree.bundle`, true],
  ['checkout.tgz', (issue) => `${filesOf(issue)}/checkpoints/*/checkout.tgz`, true],
  ['conversation.tgz', (issue) => `${filesOf(issue)}/checkpoints/*/conversation.tgz`, true],
  ['state.json', (issue) => `${workspaceOf(issue)}/state.json`, false],
  ['tracker', (issue) => `${workspaceOf(issue)}/tracker/baseline.json`, false],
])('with a damaged %s, the edits come from what is left', async (name, pattern, isElsewhere) => {
  const issue = await waitingIssue();
  cutShort(pattern(issue));
  if (isElsewhere) loseWorkspace(issue);
  await issue.comment('Three.');
  await expectDelivered(issue);
  await isLogged(`${name} is damaged`);
});

test('with all of a checkpoint gone, the Issue says so, and a new label starts afresh', async () => {
  const issue = await waitingIssue();
  cutShort(`${filesOf(issue)}/checkpoints/*/*`);
  loseWorkspace(issue);
  await issue.comment('Go on.');
  await issue.reaches('needs-you', /tree.bundle was damaged. The work that was not published yet is lost/);
  await issue.relabel();
  await issue.reaches('needs-you', 'has a question');
  await issue.comment('Three.');
  await expectDelivered(issue);
});

test('a damaged commit is made again from the workspace', async () => {
  const agent = turns(
    [run(`${FIX}; echo kept > notes.txt; echo 1 > .github/x`), done()],
    [run('rm .github/x'), done()],
  );
  const issue = await world.label('Fix the total', { agent });
  await issue.reaches('needs-you', 'protected path');
  cutShort(`${filesOf(issue)}/candidates/*.bundle`);
  await issue.comment('/control allow .github/x');
  await issue.reaches('needs-you', /\.bundle was damaged. It held a commit/);
  await issue.comment('/control retry');
  await expectDelivered(issue);
});

test("damage to what only informs, and to the repository's own files, holds nothing up", async () => {
  await (await world.label('Has a pull request to watch')).reaches('in-review');
  const issue = await waitingIssue();
  const id = issue.workflowId;
  for (const files of ['results/*', 'transcript/*', 'checksums/*', 'checkpoints/*/finished.json'])
    cutShort(`${filesOf(issue)}/${files}`);
  for (const key of [`journals/${id}`, `announced/${id}`, 'days/*', 'watched/*', 'outcomes'])
    cutShort(`store/${key}~document/text-*`);
  for (const key of ['sweeps/*', 'repositories/*', `copies/records/${id}`]) cutShort(`store/${key}`);
  loseWorkspace(issue);

  // Once a poll has written the repository's name again.
  await world.eventually(async () => {
    const { body } = await operator.get('logs', { issue: issue.name });
    expect(body.events.map(({ text }) => text)).toContainEqual(expect.stringMatching(/transcript\/.* is damaged/));
  });
  expect((await operator.get('explain', { issue: issue.name })).status).toBe(200);
  await issue.comment('Three.');
  await expectDelivered(issue);
  await isLogged(`journals/${id} was damaged`);
});

test.each(['objects/??/*', 'HEAD', 'refs/heads/main'])('a mirror with a damaged %s is fetched again', async (files) => {
  const issue = await waitingIssue();
  const mirror = `data/hosts/1/mirrors/${issue.repoId}.git`;
  for (const file of find(`${mirror}/${files}`)) {
    rmSync(file);
    writeFileSync(file, 'damaged');
  }
  await issue.comment('Three.');
  await expectDelivered(issue);
});

test('a kept install that is damaged is made again', async () => {
  await (await world.label('First', { repo: INSTALLS })).reaches('in-review');
  await world.control.stop();
  cutShort('data/hosts/1/installs/*/home/tool');
  await world.start();
  const second = await world.label('Second', { repo: INSTALLS });
  expect(await second.reaches('in-review')).toContain('Sessions: 1 of');
});
