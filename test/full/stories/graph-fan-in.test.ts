import { accepts, owner, reports, verifier, WRITE, withGraph, writer } from '../../world/graphs.ts';
import { projects } from '../../world/pulls.ts';
import { done, gate, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const HOOK = `hooks:
  task_completed:
    - test ! -e "$CONTROL_NODE/draft" || { echo "$CONTROL_ISSUE $CONTROL_NODE $CONTROL_SESSION left a draft"; exit 1; }
`;
const world = useWorld({
  repos: projects(['stale', 'conflict', 'whole', 'other'], HOOK, { 'api/work': 'first\n', 'ui/style': 'plain\n' }),
  config: { budget: { repairs: 1 } },
});

test('a moved base runs only the stale branch again', async () => {
  const last = gate(accepts());
  const nodes = [owner('survey', { read: ['docs'] }), writer('api'), writer('ui'), verifier('check', ['api', 'ui'])];
  const scripts = { ui: turns([run('cat ui/style > ui/work'), done()]), check: turns([last]) };
  const issue = await withGraph(world, nodes, scripts, { repo: 'acme/stale' });
  await last.reached;
  const moved = await issue.moveBase('ui/style', 'bold\n');
  last.open();
  await issue.reaches('in-review');
  expect(await issue.sessions()).toEqual({ survey: 1, api: 1, ui: 2, check: 2 });
  expect(issue.file('ui/work')).toBe('bold');
  expect(issue.file('api/work')).toBe('first\nby api');
  expect(issue.git('rev-parse', `${issue.branch}^`)).toBe(moved);
});

test('a conflict with the moved base goes to an integration writer, and is verified again', async () => {
  const last = gate(accepts());
  const nodes = [writer('api', { stale_if: [] }), writer('ui'), verifier('check', ['api', 'ui'])];
  const settle = run("sed -i '/^[<=>]/d' api/work");
  const scripts = { check: turns([run('cat api/work'), last]), integration: turns([done()], [settle, done()]) };
  const issue = await withGraph(world, nodes, scripts, { repo: 'acme/conflict' });
  await last.reached;
  await issue.moveBase('api/work', 'first\nby a person\n');
  last.open();
  await issue.reaches('in-review');
  expect(await issue.sessions()).toEqual({ api: 1, ui: 1, check: 2, integration: 2 });
  expect(issue.callsOf('integration').at(-1).prompts[1]).toContain('Conflict markers are left in api/work');
  expect(issue.file('api/work').split('\n').sort()).toEqual(['by a person', 'by api', 'first']);
  expect(issue.callsOf('check').at(-1).outputs[0]).toContain('by a person');
});

test('focused checks that fail only together are mended by an integration writer', async () => {
  const nodes = [writer('api', { verify: ['test ! -e ui/clash'] }), writer('ui')];
  const scripts = {
    ui: turns([run(`${WRITE}; touch ui/clash`), done()]),
    integration: turns([run('rm ui/clash'), done()]),
  };
  const issue = await withGraph(world, nodes, scripts, { repo: 'acme/whole' });
  await issue.reaches('in-review');
  expect(issue.callsOf('integration')[0].prompts[0]).toContain('test ! -e ui/clash failed with exit code 1');
  expect(issue.changedFiles()).toEqual(['api/work', 'ui/work']);
});

test('writers of the same paths run in turn, the later on the work of the earlier', async () => {
  const appends = turns([run('echo $CONTROL_NODE >> api/work'), done()]);
  const nodes = [writer('api'), writer('also', { write: ['api/work'] })];
  const issue = await withGraph(world, nodes, { api: appends, also: appends }, { repo: 'acme/other' });
  await issue.reaches('in-review');
  expect(issue.file('api/work')).toBe('first\napi\nalso');
});

test("the repository's hook knows whose work it sees, and sends it back", async () => {
  const scripts = { api: turns([run(`${WRITE}; touch api/draft`), done()], [run('rm api/draft'), done()]) };
  const issue = await withGraph(world, [writer('api')], scripts, { repo: 'acme/other' });
  await issue.reaches('in-review');
  const { session } = (await issue.record()).spend[0];
  expect(issue.callsOf('api').at(-1).prompts[1]).toContain(`${issue.name} api ${session} left a draft`);
  expect(issue.changedFiles()).toEqual(['api/work']);
});

test("when the Issue's verify fails, the coordinator repairs the integrated work", async () => {
  const scripts = {
    api: turns([run(`${WRITE}; echo false > ok-api.sh`), reports()]),
    coordinator: turns([run('echo true > ok-api.sh'), done()]),
  };
  const nodes = [writer('api', { write: ['api', 'ok-api.sh'] }), writer('ui')];
  const issue = await withGraph(world, nodes, scripts, { repo: 'acme/other' });
  await issue.reaches('in-review');
  expect(issue.changedFiles()).toEqual(['api/work', 'ok-api.sh', 'ui/work']);
  expect(await issue.sessions()).toEqual({ api: 1, ui: 1, coordinator: 1 });
});

test('a node that fails because the base is broken starts from the mended base after a retry', async () => {
  const nodes = [writer('api'), owner('smoke', { verify: ['test -e mended'] })];
  const issue = await withGraph(world, nodes, {}, { repo: 'acme/whole' });
  await issue.reaches('needs-you', 'test -e mended failed');
  await issue.moveBase('mended', 'yes\n');
  await issue.comment('/control retry');
  await issue.reaches('in-review');
  expect(await issue.sessions()).toEqual({ api: 1, smoke: 2, coordinator: 1 });
});
