import { useShell } from '../cli/launch.ts';
import { startTripwire } from './tripwire.ts';

const shell = useShell();

test('the demo reaches a pull request through a repair, using no key, proxy or configuration of the user', async () => {
  const tripwire = await startTripwire();
  shell.write('control.yaml', 'not: [even YAML');
  // The scripted model and the local GitHub refuse both, so a run that used either would not get there.
  const planted = { OPENAI_API_KEY: 'sk-planted-key', GITHUB_TOKEN: 'planted-token' };
  const env = { ...planted, ...tripwire.env, NODE_USE_ENV_PROXY: '1' };

  const { code, stdout, stderr } = await shell.run(['demo', '--once', '--json'], { env }).finally(tripwire.close);

  const story = [
    'The model is scripted',
    'FAIL {2}two mugs: expected 16, got 8',
    'adds the label "agent"',
    '\\$ cat total.js',
    '✗ node test.js failed',
    'Math.round',
    '✓ node test.js passed',
    'in-review',
  ];
  expect(stderr).toMatch(new RegExp(story.join('.*'), 's'));
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    phase: 'in-review',
    pullRequest: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/acme\/shop\/pull\/2$/),
    headSha: expect.stringMatching(/^[0-9a-f]{40}$/),
  });
  expect(stderr).not.toContain('planted');
  expect(stderr).not.toContain('\u001b');
  expect(tripwire.visits).toEqual([]);
  expect(shell.leftovers).toEqual([]);
});
