import { useShell } from '../cli/launch.ts';

const shell = useShell();

test('demo --graph takes a reader, two writers side by side and a verifier to one pull request', async () => {
  const { code, stdout, stderr } = await shell.run(['demo', '--graph', '--once', '--json']);

  const steps = [...stderr.matchAll(/^(\w+) +(starts|passed):/gm)].map(([, node, step]) => `${node} ${step}`);
  expect(steps.slice(0, 2)).toEqual(['survey starts', 'survey passed']);
  expect(steps.slice(2, 4).sort()).toEqual(['receipt starts', 'total starts']);
  expect(steps.slice(4, 6).sort()).toEqual(['receipt passed', 'total passed']);
  expect(steps.slice(6)).toEqual(['check starts', 'check passed']);
  expect(stderr).toMatch(/^total +starts:.*codex/m);
  expect(stderr).toMatch(/^receipt +starts:.*pi,/m);

  const nameAbove = (text) => stderr.slice(0, stderr.indexOf(text)).match(/^\w+/gm).at(-1);
  const shown = ['$ grep', '$ cat > total.js', '$ cat > receipt.js', 'ok    the receipt'];
  expect(shown.map(nameAbove)).toEqual(['survey', 'total', 'receipt', 'check']);
  expect(stderr).toMatch(/FAIL {2}the receipt.*check +passed.*fan-in.*✓ node test\.js passed.*in-review/s);

  expect(JSON.parse(stdout)).toMatchObject({ phase: 'in-review', pullRequest: expect.stringMatching(/\/pull\/2$/) });
  expect(code).toBe(0);
  expect(shell.leftovers).toEqual([]);
});

test('--graph is refused with --live', async () => {
  const { code, stderr } = await shell.run(['demo', '--graph', '--live', '--repo', '.', '--task', 'Do it']);
  expect(stderr).toContain('--graph is for the scripted demo, and cannot go with --live.');
  expect(code).toBe(2);
});
