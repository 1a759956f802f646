import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { pathWithHook, startWorker } from '../world/interruptions.ts';
import { useWorld } from '../world/world.ts';

// The host's first commit waits for `held` to go. A sandbox cannot see these files.
const holdsCommit = (dir) =>
  `if [ "$1" = commit-tree ] && /bin/mv ${dir}/hold ${dir}/held 2>/dev/null; then
    while [ -e ${dir}/held ]; do /bin/sleep 0.1; done; exit 1; fi`;

const world = useWorld(({ dir }) => ({
  start: false,
  env: { PATH: pathWithHook(dir, holdsCommit(dir), 'git') },
  config: { recovery: { heartbeat_timeout: '4s', host_timeout: '5s' }, discovery: { every: '2s' } },
}));

test('a turn whose host is lost before its commit is made is not bought again', async () => {
  const lost = await startWorker(world, 'disk-1');
  writeFileSync(join(world.dir, 'hold'), '');
  const issue = await world.label('Fix the total');
  await world.eventually(() => expect(existsSync(join(world.dir, 'held'))).toBe(true));
  await lost.kill();
  rmSync(join(world.dir, 'held'));
  await removeTree(lost.dataDir);
  await startWorker(world, 'disk-2');

  await issue.reaches('in-review', 'Sessions: 1 of');
  expect(issue.calls).toHaveLength(2);
  expect(issue.pulls[0].body).toContain('The total now adds.');
});
