import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree } from '../../../adapters/store/host-folder.ts';
import { useActivities } from '../../activities/rig.ts';
import { configOf, provide } from '../../providers/fixtures.ts';
import {
  accepts,
  asGraph,
  block,
  nodeScripts,
  owner,
  proposes,
  reports,
  verifier,
  WRITE,
  withGraph,
  writer,
} from '../../world/graphs.ts';
import { project, withPull } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';
import { SHOP } from '../../world/world.ts';

const FILES = {
  'docs/guide': 'Read me\n',
  'secrets/plan': 'HIDDEN-WORDS\n',
  'api/old': 'old\n',
  '.gitignore': 'built\n',
};
const HOOK = `hooks:
  task_completed: ['test ! -e draft || { echo "$CONTROL_NODE $CONTROL_SESSION left a draft: $CONTROL_RESULT"; exit 1; }']
`;

let deployer;
const world = useActivities(async ({ dir }) => {
  const capabilities = { effect: { scopes: ['staging', 'blind'] }, observe: { scopes: ['staging'] } };
  const allow = { effect: ['staging', 'blind'], observe: ['staging'] };
  deployer = await provide(dir, 'effect', undefined, { manifest: { capabilities }, grant: { allow } });
  const roles = { auditor: { kind: 'verifier', agent: 'claude', effort: 'max', instructions: 'Look for injection.' } };
  const teams = {
    audited: { nodes: [writer('api', { agent: 'claude' }), owner('audit', { role: 'auditor', needs: ['api'] })] },
  };
  return {
    repos: {
      [SHOP]: project('', FILES),
      'acme/built': project('setup: [sh check.sh]\n', FILES),
      'acme/hooked': project(HOOK),
    },
    config: {
      ...configOf(deployer),
      ...{ roles, teams, budget: { repairs: 2 } },
      agents: { claude: { kind: 'claude', model: 'claude-opus-5-5', endpoint: 'anthropic', effort: 'low' } },
    },
  };
});

describe('a repair after the work is joined', () => {
  async function reviewed(scripts) {
    const nodes = [writer('api'), writer('ui'), verifier('of-api', ['api']), verifier('of-ui', ['ui'])];
    const issue = await withGraph(world, nodes, scripts);
    await issue.reaches('in-review');
    const before = withPull(issue).head();
    await issue.review('REQUEST_CHANGES', { body: 'Change the endpoint.' });
    return { issue, before };
  }

  test("stays within a person's paths, until a person allows more", async () => {
    const { issue, before } = await reviewed({ coordinator: turns([run('echo more > extra'), done()]) });
    await issue.reaches('needs-you', "it changes paths outside the Issue's graph: extra.");
    expect(issue.callsOf('coordinator')[0].prompts[0]).toContain("needs a maintainer's consent: api/**, ui/**.");
    expect(issue.head()).toBe(before);

    await issue.comment('/control allow extra');
    await issue.movesFrom(before);
    expect(issue.changedFiles()).toEqual(['api/work', 'extra', 'ui/work']);
    expect(await issue.sessions()).toMatchObject({ 'of-api': 2, 'of-ui': 2 });
  });

  test('is judged again by the verifier whose part it changed, and is not published until that accepts', async () => {
    const judges = ({ outputs }) =>
      outputs[0].includes('hasty') ? reports({ verdict: 'reject', findings: ['It is hasty'] }) : accepts();
    const { issue, before } = await reviewed({
      coordinator: turns([run('echo hasty > api/work'), done()], [run('echo careful > api/work'), done()]),
      'of-api': turns([run('cat api/work'), judges]),
    });
    const head = await issue.movesFrom(before);

    expect([issue.git('rev-parse', `${head}^`), issue.file('api/work')]).toEqual([before, 'careful']);
    expect(issue.callsOf('coordinator').at(-1).prompts[1]).toMatch(/A verifier has rejected it.*It is hasty/s);
    expect(issue.callsOf('of-api').at(-1).prompts).toEqual([expect.stringContaining('a repair that was made after')]);
    expect(await issue.sessions()).toEqual({ api: 1, ui: 1, 'of-api': 3, 'of-ui': 1, coordinator: 2 });
    expect(issue.statusComments[0]).toMatch(
      /The graph took .+ and cost \$.+Added up, its nodes' agents took .+ and cost \$/,
    );
  });
});

test('a verifier judges again what the integration writer changed after its verdict', async () => {
  const nodes = [
    writer('api'),
    verifier('check', ['api']),
    owner('join', { role: 'integration-writer', write: ['api'], needs: ['check'] }),
  ];
  const issue = await withGraph(world, nodes, {
    join: turns([run('echo joined >> api/work'), done()]),
    check: turns([run('cat api/work'), accepts()]),
  });
  await issue.reaches('in-review');
  expect(issue.callsOf('check').at(-1).outputs).toEqual([expect.stringContaining('by api\njoined')]);
});

describe('a node with read paths', () => {
  const LOOK = `find . -type f -not -path './.git/*' | sort | xargs; git fetch -q
    for repo in . /mirror; do git -C $repo cat-file --batch-all-objects --batch; git -C $repo log --all --name-only; done | strings`;

  test.each(['acme/shop', 'acme/built'])(
    'in %s sees only those and its write paths, in its tree and in git',
    async (repo) => {
      const nodes = [writer('api', { read: ['docs'] }), writer('ui'), verifier('check', ['api'], { read: ['api'] })];
      const scripts = {
        api: turns([run(LOOK), run(`${WRITE}; git rm -q api/old; touch built`), done()]),
        check: turns([run(LOOK), accepts()]),
      };
      const issue = await withGraph(world, nodes, scripts, { repo });
      await issue.reaches('in-review');

      const [written, checked] = ['api', 'check'].map((node) => issue.callsOf(node).at(-1).outputs[0]);
      expect(written).toMatch(/^\.\/\.gitignore \.\/api\/old \.\/docs\/guide$.*Read me/ms);
      expect(checked).toMatch(/^\.\/\.gitignore \.\/api\/work$.*by api/ms);
      expect(written + checked).not.toMatch(/HIDDEN-WORDS|secrets|check\.sh|by ui/);
      expect(issue.changedFiles()).toEqual(['api/old', 'api/work', 'ui/work']);
    },
  );

  test('cannot overwrite what it does not see, and goes on from its checkpoint on another host', async () => {
    const api = turns(
      [run(`${WRITE}; mkdir secrets; echo mine > secrets/plan`), { result: { status: 'blocked' } }],
      [done()],
      [run('ls api secrets; rm -r secrets'), done()],
    );
    const issue = await withGraph(world, [writer('api', { read: ['docs'] })], { api });
    await issue.reaches('needs-you', 'The node "api" failed');
    for (const name of await readdir(world.ports.host.workspaces))
      await removeTree(join(world.ports.host.workspaces, name));
    await issue.comment('/control retry');
    await issue.reaches('in-review');

    expect(issue.callsOf('api').at(-1).prompts[2]).toContain('You changed: secrets/plan.');
    expect(issue.changedFiles()).toEqual(['api/work']);
  });
});

describe('a graph that the coordinator drew', () => {
  const draws = proposes({ reason: 'Two folders.', nodes: [writer('api'), writer('ui')] });
  const labelled = async (scripts) => asGraph(await world.label('Split it', { agent: nodeScripts(scripts) }));

  test('is published once it has accepted the reports, after one specialist in a fresh context', async () => {
    const asks = proposes({ specialist: { objective: 'Is it safe?' } });
    const issue = await labelled({
      coordinator: turns([draws], [asks], [asks], [done()]),
      specialist: turns([run('cat api/work ui/work'), reports({ findings: ['It is safe'] })]),
    });
    await issue.reaches('in-review');

    const { prompts } = issue.callsOf('coordinator').at(-1);
    expect(prompts[1]).toMatch(/"done" accepts the work.*Changed paths:\n- api\/work/s);
    expect(prompts[2]).toContain('It is safe');
    expect(prompts[3]).toContain('It has had its one specialist.');
    expect(issue.callsOf('specialist').at(-1)).toMatchObject({
      prompts: [expect.stringContaining('Is it safe?')],
      outputs: [expect.stringContaining('by api\nby ui')],
    });
  });

  test('is not published while it objects', async () => {
    const issue = await labelled({
      coordinator: turns(
        [draws],
        [{ result: { status: 'blocked', summary: 'Half is missing.' } }],
        [{ result: { status: 'answer', summary: 'The button.' } }],
      ),
    });
    await issue.reaches('needs-you', 'Half is missing.');
    await issue.comment('What is missing?');
    await issue.reaches('needs-you', 'The button.');
    expect(issue.pulls).toEqual([]);
  });
});

describe('an effect', () => {
  const deploy = (more) => [
    writer('api'),
    owner('deploy', { role: 'effect-owner', needs: ['api'], effect: 'staging', ...more }),
  ];
  const asked = () => deployer.calls.map(({ request }) => request.evidenceClass ?? 'deploy');
  let seen;
  beforeEach(() => {
    seen = { result: 'success', events: 1, note: 'It runs.' };
    deployer.calls.length = 0;
    deployer.answer = ({ evidenceClass }) => (evidenceClass ? seen : { summary: 'Deployed.' });
  });

  test('counts as done only once it is read back, where its provider can observe', async () => {
    seen = { result: 'success', events: 0, note: 'Nothing there.' };
    const issue = await withGraph(world, deploy());
    await issue.reaches('needs-you', 'waits for a person to approve');
    await issue.comment('/control approve deploy');
    await issue.reaches(
      'needs-you',
      /could not be read back: \S+ does not see it. Nothing there. Its effect may or may not/,
    );
    expect(issue.pulls).toEqual([]);

    seen = { result: 'success', events: 1, note: 'It runs.' };
    await issue.comment('/control approve deploy');
    await issue.reaches('in-review');
    expect(asked()).toEqual(['deploy', 'effect', 'deploy', 'effect']);
  });

  test('that was approved for after the merge waits for it, and is told the commit', async () => {
    const issue = await withGraph(world, deploy({ after_merge: true, effect: 'blind' }));
    await issue.reaches('in-review', 'acts outside the repository after the merge');
    await issue.comment('/control approve deploy');
    await issue.reaches('in-review', 'as maintainer has approved');
    expect(asked()).toEqual([]);

    await issue.merge();
    await issue.reaches('done', /`deploy` acted after the merge.*Deployed/);
    expect(asked()).toEqual(['deploy']);
    expect(deployer.calls[0].request.inputs.at(-1)).toBe(`Merged into main as ${issue.git('rev-parse', 'main')}`);
  });

  test("after the merge needs a new approval when the merge commit's checks fail, and one after each failure", async () => {
    const issue = await withGraph(world, deploy({ after_merge: true }), {
      api: turns([run('echo again >> api/work'), done()]),
    });
    await issue.reaches('in-review');
    await issue.comment('/control approve deploy');
    await issue.settles();
    await issue.merge();
    await withPull(issue).check('ci', 'failure', { sha: issue.git('rev-parse', 'main') });
    await issue.reaches(
      'needs-you',
      /checks on the merge commit have not passed. The node "deploy" waits for a person/,
    );
    await issue.comment('/control approve deploy', 'triager');
    await issue.settles();
    expect(asked()).toEqual([]);

    seen = { result: 'failure', events: 1, note: 'It is down.' };
    await issue.comment('/control approve deploy');
    await issue.reaches('needs-you', 'It is down.');
    await issue.settles();
    seen = { result: 'success', events: 1, note: 'It runs.' };
    await issue.comment('/control approve deploy');
    await issue.reaches('done', 'Read back: It runs.');
    const keys = deployer.calls.flatMap(({ request }) => request.idempotencyKey ?? []);
    expect(keys).toEqual([keys[0], keys[0]]);
  });

  test('after the merge is not performed for a run that was stopped', async () => {
    const issue = await withGraph(world, deploy({ after_merge: true }), {
      api: turns([run('echo more >> api/work'), done()]),
    });
    await issue.reaches('in-review');
    await issue.comment('/control approve deploy');
    await issue.comment('/control stop');
    await issue.reaches('stopped');
    await issue.merge();
    await issue.reaches('needs-you', 'waits for a person to approve');
    expect(asked()).toEqual([]);
  });
});

test("the operator's team and role run in any repository, with Claude Code and each one's effort", async () => {
  const audit = turns([accepts()]);
  const issue = asGraph(
    await world.label('Audit it', { body: block({ team: 'audited' }), agent: nodeScripts({ audit }) }),
  );
  await issue.reaches('in-review');

  const efforts = ['api', 'audit'].map((node) => JSON.parse(issue.callsOf(node)[0].raw).output_config.effort);
  expect(efforts).toEqual(['low', 'max']);
  expect(issue.callsOf('audit')[0]).toMatchObject({
    agent: 'claude',
    prompts: [expect.stringContaining('Look for injection.')],
  });
});

test("the repository's hook sends a single agent's work back too, and is no evidence", async () => {
  const agent = turns([run('touch draft work'), done('First try')], [run('rm draft'), done()]);
  const issue = await world.label('Alone', { repo: 'acme/hooked', agent });

  expect(await issue.reaches('in-review')).not.toContain('left a draft');
  expect(issue.calls.at(-1).prompts[1]).toMatch(/coordinator 1 left a draft: .*"summary":"First try"/);
  expect(issue.changedFiles()).toEqual(['work']);
});
