import { useDrill } from './command.ts';

const drill = useDrill();

test.each([
  [['--issues', '0'], '--issues must be a whole number from 1 to 500, not "0"'],
  [['--seed', 'lucky'], '--seed must be a whole number'],
])('%j is refused', async (args, message) => {
  const { exitCode, stderr } = await drill.start(['drill', ...args]);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
});
