import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkpointed, midTurn, tokensOf, warnings } from '../../world/interruptions.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  embedded: true,
  config: { discovery: { every: '2s' }, recovery: { checkpoint_every: '500ms' } },
});

test.each(['stop', 'kill'])('after a %s, a damaged database costs an open run only a retry', async (ending) => {
  const issue = await midTurn(world, 'Fix the total');
  await checkpointed(issue);
  const spent = await tokensOf(issue);
  await world.control[ending]();
  const database = join(world.dir, 'data/temporal/temporal.db');
  truncateSync(database, statSync(database).size / 4);
  world.log.length = 0;
  await world.start();
  expect(warnings(world, 'temporal.db was damaged')).toHaveLength(1);

  await issue.reaches('stopped', 'lost with its database');
  expect(await tokensOf(issue)).toBeGreaterThanOrEqual(spent);
  issue.script.goOn();
  await issue.comment('/control retry');
  await issue.reaches('in-review');
  expect(issue.git('show', `${issue.branch}:notes.txt`)).toBe('first');
});

test.each([
  ['data/format-version', '1\n'],
  ['data/.gitignore', '*\n'],
  ['store/format-version', '1\n'],
])('a damaged %s is written again', async (path, text) => {
  writeFileSync(join(world.dir, path), '\0\0');
  world.log.length = 0;
  await world.restart();
  expect(warnings(world, `${path.split('/')[1]} was damaged`)).toHaveLength(1);
  expect(warnings(world, 'temporal.db')).toEqual([]);
  expect(readFileSync(join(world.dir, path), 'utf8')).toBe(text);
});
