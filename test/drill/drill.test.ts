import { useDrill } from './command.ts';

const drill = useDrill();

test('a short drill with a killed worker keeps every promise, and leaves nothing behind', async () => {
  const { exitCode, stdout, stderr } = await drill.start(['drill', '--seed', '10', '--issues', '3', '--json']);
  expect(stderr).toContain('3 of 3 Issues have reached their end.');
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({ issues: 3, violations: [], faultsByKind: { 'worker-killed': 1, 'reply-lost': 2 } });
  expect(report.faults).toBeGreaterThan(8);
  expect(exitCode).toBe(0);
  expect(await drill.files()).toEqual([]);
  expect(await drill.processes()).toEqual([]);
}, 420_000);

test.each([
  [['--issues', '0'], '--issues must be a whole number from 1 to 500, not "0"'],
  [['--seed', 'lucky'], '--seed must be a whole number'],
])('%j is refused', async (args, message) => {
  const { exitCode, stderr } = await drill.start(['drill', ...args]);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
});
