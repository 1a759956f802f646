import { useRig } from '../workspaces/rig.ts';

const rig = useRig();
let shop;
beforeAll(async () => {
  shop = await rig.repository({ 'a.js': 'a\n', 'cache/a': 'x\n' }, 'git tag -a v1.2.0 -m Release; git branch topic');
});

test.each([
  'rm -rf .git',
  'echo junk > .git/index',
  'echo [ > .git/config',
  'truncate -s -9 .git/packed-refs',
  'truncate -s 9 .git/$(git symbolic-ref HEAD)',
  'rm -rf .git; git init -q; git add -A',
])('the commit survives: %s', async (damage) => {
  const agent = await rig.workspace(shop);
  await agent.sh(`echo b > a.js; ${damage}`);
  const saved = await agent.save();
  expect(await agent.changes(saved)).toEqual(['M\ta.js']);
  expect(await (await rig.resume(shop, {}, saved)).changes()).toEqual(['M\ta.js']);
});

test.each(['truncate -s 100', 'truncate -s -70', 'rm'])(
  'a checkpoint survives %s of the index, which is made again',
  async (damage) => {
    const agent = await rig.workspace(shop);
    await agent.sh(`echo b > a.js; ${damage} .git/index`);
    const saved = await agent.save();
    expect(await agent.changes(saved)).toEqual(['M\ta.js']);
    expect(await (await rig.resume(shop, {}, saved)).sh('git status --short | xargs')).toBe('M a.js');
  },
);
