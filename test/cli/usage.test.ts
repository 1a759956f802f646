import { useShell } from './launch.ts';

const shell = useShell();

test.each([
  [[], 'Usage: agent-control'],
  [['strat'], "unknown command 'strat'"],
  [['start', '--fast'], "unknown option '--fast'"],
  [['demo', '--agent', 'hal'], '--agent must be one of codex, pi, claude, not "hal".'],
  [['demo', '--task', 'Fix it'], '--task needs --live.'],
  [['demo', '--live', '--repo', '.'], '--live needs --repo PATH and --task TEXT.'],
])('wrong usage exits 2: %j', async (args, message) => {
  expect(await shell.run(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});
