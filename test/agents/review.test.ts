import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRig } from './rig.ts';

const reviewed = (findings) => ({ status: 'done', summary: 'Read it all', findings });

test("Codex's own review reads the commits after the base in a read-only workspace, and returns findings", async () => {
  const finding = { title: 'Off by one', evidence: 'An empty cart.\n\n- gives 1', path: 'total.js', line: 1 };
  const rig = await openRig('codex', ({ step, prompts }) => {
    const [, diff] = /`(git diff .*)`/.exec(prompts[0]);
    return step === 0 ? { run: `${diff}; touch new` } : { result: reviewed([finding]) };
  });
  const git = (...words) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...words], { cwd: rig.workspace }).toString();
  const commit = (file) => {
    writeFileSync(join(rig.workspace, file), `text of ${file}\n`);
    git('add', file);
    git('commit', '-m', file);
    return git('rev-parse', 'HEAD').trim();
  };
  const [baseSha] = ['base.js', 'cart.js', 'total.js'].map(commit);
  const turn = rig.start({ review: { baseSha }, sandbox: await rig.sandbox.open({ ...rig.box.spec, readOnly: true }) });
  const steered = turn.steer('Pass it');

  expect(await turn.end).toEqual({ ended: 'result', value: reviewed([finding]) });
  expect(await steered).toBe(false);
  const { isReview, prompts, outputs } = rig.model.calls.at(-1);
  expect([isReview, prompts]).toEqual([true, [expect.stringMatching(/^Start/)]]);
  expect(outputs[0]).toMatch(/text of cart.*text of total/s);
  expect(outputs[0]).toContain('Read-only file system');
  expect(outputs[0]).not.toContain('base.js');
  expect(rig.tokens()).toBe(240);
});
