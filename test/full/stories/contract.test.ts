import { useShell } from '../../cli/launch.ts';
import { inOrder } from '../../support/in-order.ts';
import { finds, isChallenge, planBlock, says, TERMS, withChallenger } from '../../world/contract.ts';
import { Operator } from '../../world/operator.ts';
import { opened, project, withPull } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: {
    'acme/auto': project('merge: auto\nchallenge: never\nrequired_checks: [ci]\n'),
    'acme/always': project('challenge: always\n'),
    'acme/thrifty': project('profile: small\n'),
  },
  config: {
    discovery: { every: '2s' },
    profiles: {
      small: { agent: 'pi', model: 'gpt-small', budget: { sessions_per_issue: 2 } },
      large: { model: 'gpt-5.5', budget: { tokens_per_issue: 90_000_000 } },
    },
  },
});
const api = new Operator(world);
const shell = useShell();
const control = (...args) => shell.run([...args, '--config', world.configFile]);

test("a profile comes from the policy, or from a trusted person's label", async () => {
  const byPolicy = await world.openIssue('By policy', { repo: 'acme/thrifty', agent: withChallenger() });
  await byPolicy.label('profile:large', 'triager');
  await byPolicy.label();
  const byLabel = await world.label('By label', {
    repo: 'acme/thrifty',
    agent: withChallenger(),
    labels: ['Profile:Large', 'agent'],
  });
  const unknown = await world.label('Unknown', { repo: 'acme/thrifty', labels: ['profile:huge', 'agent'] });
  await byPolicy.reaches('in-review', /Agent: pi · Profile: small · .* Sessions: 1 of 2/);
  expect(byPolicy.calls[0].model).toBe('gpt-small');
  await byLabel.reaches('in-review', /Agent: codex · Profile: large · Tokens: .* of 90,000,000/);
  await unknown.reaches('needs-you', 'There is no profile named "huge"');
});

test("with `always`, Pi's routine change gets Codex's own review, and no plan", async () => {
  const issue = await opened(world, 'always', withChallenger({ challenger: () => finds('Too short') }), {
    labels: ['agent:pi'],
  });
  await issue.reaches('needs-you', 'the agent declined finding 1');
  expect(issue.answers()[0]).toContain('By codex, with its own review: 1 finding.');
  expect(issue.answers()[1]).toContain('declined');
  expect(issue.calls.filter(isChallenge)).toHaveLength(1);
  expect(issue.statusComments[0]).not.toContain('Outcome plan');
});

test('a label that comes late makes it material, a stranger cannot undo that, and it asks once for a plan', async () => {
  const issue = await opened(world, 'auto', withChallenger());
  await issue.label('material', 'triager');
  expect(await issue.settles()).toMatchObject({ route: 'routine' });
  await issue.unlabel('material');
  await issue.label('material');
  await issue.github.as('triager').unlabel(issue.repo, issue.number, 'material');
  await issue.check('ci', 'success');
  await issue.reaches('needs-you', 'the agent drafted no outcome plan');
  expect(issue.calls.at(-1).prompts.at(-1)).toContain('An outcome plan is needed');
  expect((await issue.record()).spend).toHaveLength(2);

  await issue.comment(`/control outcome revise\n${planBlock({ window: 'forever' })}`);
  await issue.reaches('needs-you', 'window: expected a duration');
  await issue.comment(`/control outcome revise\n${planBlock()}`);
  await issue.reaches('in-review', "waits for a person's approval");
  await issue.review('APPROVE', {});
  await issue.reaches('done');
});

test('an Issue with a plan that is not valid is refused before any token is spent', async () => {
  const issue = await world.label('Bad plan', {
    repo: 'acme/auto',
    body: planBlock({ owner: undefined, if_unavailable: ['A', 'B'] }),
  });
  const comment = await issue.reaches('needs-you', 'Its outcome plan is not valid');
  expect(comment).toMatch(/owner: is required.*if_unavailable: expected exactly one action/);
  expect(issue.calls).toEqual([]);
});

describe('after the window has closed', () => {
  const reproduction = { command: 'sh not-there.sh', files: [] };
  const author = turns(
    [run('echo true > not-there.sh'), says({ reproduction, outcome_plan: { ...TERMS, success: 'Anything' } })],
    [done()],
  );
  let issue;

  const step = inOrder();

  step("the Issue's plan has kept its terms, and what has no evidence is unavailable", async () => {
    issue = await opened(world, 'auto', withChallenger({ author }), {
      body: planBlock({ window: '1s' }),
      labels: ['material', 'agent'],
    });
    await issue.check('ci', 'success');
    await withPull(issue).review('APPROVE', {});
    await issue.reaches('done');
    await issue.ends();
    await world.eventually(async () =>
      expect(JSON.parse((await control('outcome', 'show', issue.name, '--json')).stdout)).toMatchObject({
        plan: { owner: 'colleague', success: TERMS.success },
        prevention: { state: 'not-proven' },
        recurrence: { state: 'unavailable' },
        product: { state: 'unavailable' },
        action: 'Revert the change',
      }),
    );
  });

  step('no eligible events is no success, and the commands say so', async () => {
    const record = (...args) => control('outcome', 'record', issue.name, '--class', 'recurrence', ...args);
    expect(await record('--result', 'not-recurred')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('eligible events'),
    });
    expect((await record('--result', 'not-recurred', '--events', '0')).code).toBe(0);
    const { stdout } = await control('outcome', 'show', issue.name);
    expect(stdout).toMatch(
      /Operational recurrence +unavailable. Recorded by the API token's holder .* 0 eligible events/,
    );
    expect(stdout).toMatch(/The plan's action +Revert the change/);
    await issue.reaches('done', "**The plan's action:** Revert the change");
    expect((await control('route', issue.name)).stdout).toContain('is material.\n  It is labelled material');
  });

  step('discovery alone finds evidence on the closed Issue, and MCP reads it back', async () => {
    world.github.setWebhook(undefined);
    await issue.comment('/control outcome defer Cache the totals', 'colleague');
    await issue.reaches('done', 'must name the event on which it is revisited');
    await issue.comment('/control outcome defer Cache the totals when: the next slow checkout', 'colleague');
    await issue.comment('/control outcome recurrence recurred Twice on Monday', 'colleague');
    await issue.reaches(
      'done',
      /recurrence: \*\*recurred\*\*[\s\S]*Cache the totals \(revisit on: the next slow checkout\)/,
    );
    const mcp = await api.mcp();
    const { structuredContent } = await mcp.callTool({ name: 'outcome_show', arguments: { issue: issue.name } });
    expect(structuredContent).toMatchObject({ recurrence: { state: 'recurred' }, product: { state: 'unavailable' } });
    await mcp.close();
  });

  step('the operator revises the plan and defers an improvement by command', async () => {
    shell.write('plan.md', planBlock({ window: '30d' }));
    expect((await control('outcome', 'revise', issue.name, 'plan.md')).stdout).toContain('the plan is revised');
    await control('outcome', 'defer', issue.name, 'Drop the old path', '--when', 'the next release');
    await issue.reaches(
      'done',
      /revised by the API token's holder[\s\S]*Product outcome: \*\*pending[\s\S]*Drop the old path/,
    );
  });
});

test('outcome check needs no configuration, and names each field at fault', async () => {
  shell.write('good.md', planBlock());
  shell.write('bad.yaml', 'version: 2\nwindow: soon\nsuccess: Yes\n');
  shell.write('old.yaml', 'version: 1\nhope: It works\n');
  expect(await shell.run(['outcome', 'check', 'good.md'])).toEqual({
    code: 0,
    stdout: 'The plan is valid.\n',
    stderr: '',
  });
  const { code, stdout } = await shell.run(['outcome', 'check', 'bad.yaml']);
  expect({ code, fields: stdout.match(/(?<=: )(owner|window|success|failure|if_unavailable)(?=: )/g) }).toEqual({
    code: 1,
    fields: ['owner', 'window', 'failure', 'if_unavailable'],
  });
  expect(await shell.run(['outcome', 'check', 'old.yaml'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('kept as written'),
  });
  expect(await shell.run(['outcome', 'check', 'none.yaml'])).toMatchObject({ code: 2 });
});
