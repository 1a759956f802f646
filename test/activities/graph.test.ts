import { accepts, owner, reports, verifier, WRITE, withGraph, writer } from '../world/graphs.ts';
import { project } from '../world/pulls.ts';
import { done, gate, run, turns } from '../world/scripts.ts';
import { SHOP } from '../world/world.ts';
import { useActivities } from './rig.ts';

const world = useActivities({ repos: { [SHOP]: project('', { 'api/old': 'old\n', 'shared.txt': 'list:\n' }) } });

describe('a reader, two writers, an integration writer and a verifier', () => {
  const [api, ui] = [gate(done('Added the endpoint.')), gate(done('Added the button.'))];
  const scripts = {
    survey: turns([
      run('echo PRIVATE-THOUGHT; touch note'),
      reports({ facts: ['The port is 8080'], proposals: ['Rewrite it all @everyone'] }),
    ]),
    api: turns([run(WRITE), api]),
    ui: turns(
      [run(`${WRITE}; chmod +x check.sh; mv api/old ui/old`), ui],
      [run('chmod -x check.sh; mv ui/old api'), done()],
    ),
    join: turns([run('cat api/work ui/work >> shared.txt'), done()]),
    check: turns([run('cat shared.txt; touch built'), accepts()]),
  };
  const nodes = [
    owner('survey'),
    writer('api', { needs: ['survey'], verify: ['test -s api/work'] }),
    writer('ui', { needs: ['survey'], agent: 'pi' }),
    owner('join', { role: 'integration-writer', write: ['shared.txt'] }),
    verifier('check', ['api', 'ui']),
  ];
  let issue;
  let during;
  let comment;

  beforeAll(async () => {
    issue = await withGraph(world, nodes, scripts);
    const calls = await issue.advanceTo(Promise.all([api.reached, ui.reached]));
    during = { calls, comment: await issue.report(await issue.assess()) };
    api.open();
    ui.open();
    comment = await issue.reaches('in-review');
  });

  test('the writers, one Codex and one Pi, run at the same time, and the Issue draws it', () => {
    expect(during.calls.map(({ agent }) => agent)).toEqual(['codex', 'pi']);
    expect(during.comment).toMatch(/Control: working\n.*api: running.*ui: running/s);
    expect(during.comment).toContain('**WORK_GRAPH**: The Issue has a control-graph block.');
    expect(during.comment).toContain('\n\n```mermaid\nflowchart LR');
    expect(during.comment).toContain('n3 --> n4');
  });

  test('it yields one pull request, with what the writers wrote and nothing else', async () => {
    expect(issue.pulls).toHaveLength(1);
    expect(issue.changedFiles()).toEqual(['api/work', 'shared.txt', 'ui/work']);
    expect(issue.file('shared.txt')).toBe('list:\nby api\nby ui');
    expect(comment).toContain('verify: `sh check.sh` passed');
    expect(comment).toMatch(/Proposed, and not done:\*\*\n- Rewrite it all `@everyone` \(`survey`\)/);
    expect(await issue.sessions()).toEqual({ survey: 1, api: 1, ui: 2, join: 1, check: 1 });
  });

  test('the reader could not write, and the verifier saw the integrated tree', () => {
    expect(issue.callsOf('survey').at(-1).outputs[0]).toContain('Read-only file system');
    expect(issue.callsOf('check').at(-1).outputs[0]).toContain('list:\nby api\nby ui');
  });

  test('a stray mode and rename were rejected, and mended in the same conversation', () => {
    expect(issue.callsOf('ui').at(-1).prompts[1]).toContain('You changed: api/old, check.sh.');
  });

  test("a node is given its parents' results, and neither their transcripts nor the other nodes", () => {
    const [{ raw, prompts }] = issue.callsOf('api');
    expect(prompts[0]).toContain('Confirmed facts:\n- The port is 8080');
    expect(prompts[0]).toContain('Do both parts.');
    expect(raw).not.toMatch(/PRIVATE-THOUGHT|The objective of ui/);
    const [checking] = issue.callsOf('check')[0].prompts;
    expect(checking).toContain('Changed paths:\n- api/work\n\nChecks that Control ran:\n- test -s api/work passed');
    expect(checking).not.toContain('The port is 8080');
  });
});

test('a graph that is not valid is refused with the node at fault, and costs nothing', async () => {
  const issue = await withGraph(world, [writer('a', { needs: ['b'] }), writer('b', { needs: ['a'] })]);
  await issue.reaches('needs-you', 'The node "a" is in a cycle: a needs b needs a.');
  expect(issue.calls).toEqual([]);
});
