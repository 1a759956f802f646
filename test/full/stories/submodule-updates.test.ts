import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createRepository } from '../../../simulator/git-repository.ts';
import { shell } from '../../workspaces/rig.ts';
import { done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const LIB = 'acme/lib';
const UPDATE = run('git submodule update --remote');

const world = useWorld(async ({ github, dir }) => {
  const [lib, app] = [join(dir, 'lib'), join(dir, 'app')];
  await createRepository(lib, { version: '1\n' });
  const pin = shell(lib, 'git branch -m trunk; git rev-parse HEAD');
  await github.addRepository(LIB, lib, { private: false });
  await createRepository(app, shop(undefined, { '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../lib\n' }));
  shell(app, `git update-index --add --cacheinfo 160000,${pin},lib; git commit -qm Pin`);
  await github.addRepository(SHOP, app);
  return { repos: {}, config: { repos: [SHOP] } };
});

async function release(version) {
  await world.github.as('maintainer').commitFile(LIB, { path: 'version', content: `${version}\n` });
  return world.github.branchSha(LIB, 'trunk');
}

test('an agent can update a submodule to what was published after this host first fetched it', async () => {
  const first = await world.label('Fix the total', { agent: turns([run(FIX), done()], [UPDATE, done()]) });
  await first.reaches('in-review');

  const two = await release(2);
  const second = await world.label('Update lib', { agent: turns([run(FIX), UPDATE, done()]) });
  await second.reaches('in-review');
  expect(second.calls.at(-1).outputs.at(-1)).toContain(`checked out '${two}'`);
  expect(second.git('rev-parse', `${second.branch}:lib`)).toBe(two);

  const three = await release(3);
  await first.comment('/control tell Update lib too.');
  await world.eventually(() => expect(first.git('rev-parse', `${first.branch}:lib`)).toBe(three));
});

test('a submodule whose repository is gone is still checked out from what the host has', async () => {
  await (await world.label('Fix the total')).reaches('in-review');
  rmSync(world.github.repository(LIB).path, { recursive: true });
  const issue = await world.label('Fix it again', { agent: turns([run(`${FIX}; cat lib/version`), done()]) });
  await issue.reaches('in-review');
  expect(issue.calls.at(-1).outputs.at(-1)).toMatch(/^1$/m);
});
