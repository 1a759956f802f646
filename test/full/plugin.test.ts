import { readOnlyToken } from '../../operator/api/access.ts';
import { inOrder } from '../support/in-order.ts';
import { openInteractiveAgent } from '../support/interactive-agent.ts';
import { freePort } from '../support/ports.ts';
import { done, FIX, gate, run, shop, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const TOKEN = 'planted-api-token-of-the-operator';
const world = useWorld({ repos: { 'acme/codex': shop(), 'acme/pi': shop() }, env: { CONTROL_API_TOKEN: TOKEN } });

/** Codex puts the time that a call took before its result. */
const jsonIn = (result) => JSON.parse(result.slice(result.indexOf('{')));

describe.each([
  {
    kind: 'codex',
    install: 'codex plugin marketplace add "$PLUGIN" && codex plugin add control@agent-control',
    remove: 'codex plugin remove control@agent-control',
    settings: 'cat ~/.codex/config.toml',
    entry: 'control@agent-control',
  },
  {
    kind: 'pi',
    install: 'pi install "$PLUGIN"',
    remove: 'pi remove "$PLUGIN"',
    settings: 'cat ~/.pi/agent/settings.json',
    entry: 'agent-control/plugin',
  },
])('in $kind', ({ kind, install, remove, settings, entry }) => {
  const repo = `acme/${kind}`;
  const issue = `${repo}#1`;
  const task = { repo, title: 'Fix the total', body: 'The total should be 3.', key: 'total' };
  let person: Awaited<ReturnType<typeof openInteractiveAgent>>;
  let env: Record<string, string>;

  beforeAll(async () => {
    const { api } = world.config.listen;
    env = { CONTROL_API_URL: `http://${api}`, CONTROL_API_TOKEN: TOKEN };
    person = await openInteractiveAgent(kind, { dir: world.dir, reachable: [api] });
    await person.shell(install);
  });
  afterAll(() => person.close());

  const step = inOrder();

  step('a person hands work over, steers it, and reads back the pull request and the receipt', async () => {
    const thinking = gate(run(FIX));
    const work = world.adopt(repo, 1, turns([thinking], [run(FIX), done('The total now adds.')]));

    const { request, results } = await person.session(env, [
      ['submit', task],
      ['submit', task],
      () => thinking.reached,
      ['stop', { issue }],
      () => work.reaches('stopped'),
      ['tell', { issue, text: 'Keep the file name.' }],
      ['retry', { issue }],
      () => work.reaches('in-review'),
      ['status', { issue }],
      ['explain', { issue }],
      ['logs', { issue }],
      async () => {
        await work.merge();
        await work.ends();
      },
      ['status', { issue }],
    ]);

    const [submitted, again, , , , inReview, explained, logs, delivered] = results.map(jsonIn);
    expect(submitted).toMatchObject({ issue, created: true });
    expect(again).toMatchObject({ issue, created: false });
    expect(work.calls.at(-1).prompts.join('\n')).toContain('Keep the file name.');
    const [pull] = work.pulls;
    expect(inReview.issues).toMatchObject([
      { phase: 'in-review', pullRequest: expect.stringMatching(`/${repo}/pull/${pull.number}$`) },
    ]);
    expect(explained).toMatchObject({ issue, phase: 'in-review' });
    expect(logs.events).toContainEqual(
      expect.objectContaining({ type: 'command', text: expect.stringContaining('sed') }),
    );
    expect(delivered.issues).toMatchObject([
      { phase: 'done', receipt: { pullRequest: pull.number, mergeSha: work.git('rev-parse', 'HEAD') } },
    ]);
    expect(JSON.stringify(request)).toContain('skills/control/SKILL.md');
    expect(JSON.stringify(request)).not.toContain(TOKEN);
  });

  step('the read-only token can look, and cannot submit', async () => {
    const { results } = await person.session({ ...env, CONTROL_API_TOKEN: readOnlyToken(TOKEN) }, [
      ['status', { issue }],
      ['submit', { ...task, key: 'another' }],
    ]);

    expect(jsonIn(results[0]).issues).toMatchObject([{ issue }]);
    expect(results[1]).toContain('This token may only read.');
  });

  test('with Control unreachable the tools load, and say so', async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    const { results } = await person.session({ ...env, CONTROL_API_URL: url }, [['submit', task]]);

    expect(results).toEqual([expect.stringContaining(`Control is unreachable at ${url}`)]);
  });

  test("without the variables it says what to set, and does not read the project's control.yaml", async () => {
    await person.shell(`echo 'repos: [${repo}]' > control.yaml`);
    const { results } = await person.session({}, [['status', {}]]);

    expect(results).toEqual([expect.stringMatching(/Cannot find Control.*CONTROL_API_URL and CONTROL_API_TOKEN/)]);
  });

  test('it can be removed', async () => {
    expect(await person.shell(settings)).toContain(entry);
    expect(await person.shell(`${remove} >/dev/null && ${settings}`)).not.toContain(entry);
  });
});
