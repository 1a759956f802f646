import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { shell, signal, useRig } from './rig.ts';

const rig = useRig();
const FILES = {
  'a.js': 'a\n',
  'lock.json': 'old\n',
  gone: 'x\n',
  file: 'x\n',
  'cache/a': 'x\n',
  '.gitignore': 'built\n',
};
const SET_UP = {
  setup: [
    `echo new > lock.json; mkdir -p test/fixtures 'big [1]' vendor built; echo 1 > test/fixtures/made; echo 1 > built/out
    for n in $(seq 201); do echo $n > "big [1]/$n"; done; git init -q vendor/tool`,
  ],
};
let shop;
beforeAll(async () => {
  shop = await rig.repository(
    FILES,
    'git tag -a v1.2.0 -m Release; git commit -q --allow-empty -m Later; git branch topic',
  );
});

describe('a checkout', () => {
  test("has tags, the base branch and origin's branches, and can fetch but not push", async () => {
    const agent = await rig.workspace(shop);
    expect(await agent.sh('git describe --tags')).toMatch(/^v1\.2\.0-1-g/);
    expect(await agent.sh("git for-each-ref --format='%(refname:short)' | xargs")).toBe(
      'main work origin/HEAD origin/main origin/topic v1.2.0',
    );
    expect(
      await agent.sh(
        'git fetch -q origin main; git diff origin/main...HEAD; git status -s; git config remote.origin.url',
      ),
    ).toBe(shop.folder);
    await expect(agent.sh('git push origin work')).rejects.toThrow('only-Control-pushes');
  });

  test('that is used again learns what was pushed and deleted since', async () => {
    const repository = await rig.repository(FILES, 'git branch old; git tag v1');
    const agent = await rig.workspace(repository);
    await repository.push('git commit -q --allow-empty -m More; git branch -D old; git branch old/new; git tag v2');
    await agent.workspace.catchUp(repository.upstream, agent.base, signal);
    expect(await agent.sh('git rev-parse origin/main v2 HEAD')).toBe(
      [repository.head, repository.head, agent.base].join('\n'),
    );
    expect(await agent.sh('git branch -r --list "*/old*"')).toBe('origin/old/new');
  });
});

describe('the commit', () => {
  test('has nothing that set-up made or changed, even once it is no longer ignored or is written again', async () => {
    const agent = await rig.workspace(shop, SET_UP);
    expect(agent.built.altered).toEqual(['lock.json']);
    await agent.sh('echo new > lock.json; echo 1 > test/fixtures/made; rm .gitignore');
    const saved = await agent.save();
    expect(await agent.changes(saved)).toEqual(['D\t.gitignore']);
    expect(saved.skipped).toBe('');
  });

  test("has the agent's edits, also among set-up's files, and they come back in another workspace", async () => {
    const first = await rig.workspace(shop, SET_UP);
    await first.sh(
      `echo b > a.js; rm gone file; mkdir file; echo 1 > file/inner; echo 1 > 'test/nëw one.js'; echo 1 > 'big [1]/more'`,
    );
    const expected = ['M\ta.js', 'A\tbig [1]/more', 'D\tfile', 'A\tfile/inner', 'D\tgone', 'A\ttest/nëw one.js'];
    const saved = await first.save();
    expect(await first.changes(saved)).toEqual(expected);

    const second = await rig.resume(shop, SET_UP, saved);
    expect(await second.sh('cat a.js lock.json test/fixtures/made')).toBe('b\nnew\n1');
    expect(await second.changes()).toEqual(expected);
    await second.sh('echo newer > lock.json');
    expect(await second.changes()).toContain('M\tlock.json');
  });

  test('follows the index: a staged lock file, a forced file and a folder that is no longer tracked', async () => {
    const first = await rig.workspace(shop, SET_UP);
    await first.sh('git add lock.json; git add -f built/out; echo cache >> .gitignore; git rm -rq --cached cache');
    const expected = ['M\t.gitignore', 'A\tbuilt/out', 'D\tcache/a', 'M\tlock.json'];
    const saved = await first.save();
    expect(await first.changes(saved)).toEqual(expected);
    expect(await (await rig.resume(shop, SET_UP, saved)).changes()).toEqual(expected);

    const fromTree = await rig.workspace(shop, SET_UP);
    await fromTree.apply(saved);
    expect(await fromTree.changes()).toEqual(expected);
  });

  test('has no file that was ignored after a checkpoint had seen it, wherever the rule stands', async () => {
    const agent = await rig.workspace(shop);
    await agent.sh('echo 1 | tee one two three');
    expect(await agent.changes()).toHaveLength(3);
    await agent.sh('echo one > .git/info/exclude; echo two > ~/mine; git config --global core.excludesFile "~/mine"');
    const saved = await agent.save();
    expect(await agent.changes(saved)).toEqual(['A\tthree']);
    expect(await (await rig.resume(shop, {}, saved)).changes()).toEqual(['A\tthree']);
  });

  test('has the files of a folder that was moved over its twin', async () => {
    const versions = Object.fromEntries(
      [1, 2].flatMap((major) => [...'abcdefgh'].map((name) => [`v${major}/${name}`, `${major}\n`])),
    );
    const repository = await rig.repository(versions);
    const agent = await rig.workspace(repository);
    await agent.sh('rm -r v1; mv v2 v1');
    const saved = await agent.save();
    expect((await agent.changes(saved)).filter((change) => change.startsWith('M\tv1/'))).toHaveLength(8);
    expect(await (await rig.resume(repository, {}, saved)).sh('cat v1/* | xargs')).toBe('2 2 2 2 2 2 2 2');
  });

  test('has the files that the agent moved into Git LFS', async () => {
    const agent = await rig.workspace(shop);
    await agent.sh('git lfs track "*.js"');
    const saved = await agent.save();
    expect(await agent.changes(saved)).toEqual(['A\t.gitattributes', 'M\ta.js']);
    expect(saved.lfs.size).toBe(1);
  });

  test('takes a name that is not UTF-8', async () => {
    const agent = await rig.workspace(shop);
    await agent.sh(String.raw`echo 1 > $'caf\xe9'`);
    const resumed = await rig.resume(shop, {}, await agent.save());
    expect(await resumed.sh('git status --short')).toBe(String.raw`?? "caf\351"`);
    expect(await resumed.changes()).toHaveLength(1);
  });

  test('names a folder that git cannot take, which does not cost the other edits', async () => {
    const agent = await rig.workspace(shop, SET_UP);
    await agent.sh('git init -q fixture; echo b > a.js');
    const saved = await agent.save();
    expect(await agent.changes(saved)).toEqual(['M\ta.js']);
    expect(saved.skipped).toContain('fixture');
  });

  test('has an edit from the second of the checkout, and no line endings that were committed so', async () => {
    const crlf = await rig.repository(
      { 'a.js': 'a\n', 'dos.txt': 'line\r\n' },
      "echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm Attributes",
    );
    const agent = await rig.workspace(crlf, { setup: ['true'] });
    await agent.sh('echo b > a.js; touch -d tomorrow dos.txt');
    expect(agent.built.altered).toEqual([]);
    expect(await agent.changes()).toEqual(['M\ta.js']);
  });

  test("is refused when a filter of the agent's plants a link to a host file", async () => {
    const agent = await rig.workspace(shop);
    await agent.sh(
      `git config filter.x.clean 'ln -sf /etc/hostname /control/exchange/lfs-1; cat'; echo 'new filter=x' > .gitattributes; echo 1 > new`,
    );
    await expect(agent.save()).rejects.toThrow('tampered');
  });
});

describe('a checkpoint', () => {
  test('keeps a stash and small ignored files, and names the large ignored folders that it does not keep', async () => {
    const agent = await rig.workspace(shop);
    await agent.sh(`echo b > a.js; git stash -q; printf 'notes\\nheavy\\n' > .git/info/exclude
      echo 1 > notes; mkdir heavy; for n in $(seq 1001); do : > heavy/$n; done`);
    const saved = await agent.save();
    expect(saved.hasStash).toBe(true);
    const resumed = await rig.resume(shop, {}, saved);
    expect(resumed.notRestored).toEqual(['heavy/']);
    await resumed.sh('git stash pop -q; rm .git/info/exclude');
    expect(await resumed.changes()).toEqual(['M\ta.js', 'A\tnotes']);
  });

  test('keeps which folders there are', async () => {
    const agent = await rig.workspace(shop);
    await agent.sh('rm -r cache; mkdir -p empty/inside');
    expect(await (await rig.resume(shop, {}, await agent.save())).sh('find * -type d | xargs')).toBe(
      'empty empty/inside',
    );
  });

  test("leaves the agent's index as it is", async () => {
    const agent = await rig.workspace(shop);
    await agent.sh('echo b > a.js; echo 1 > new');
    await agent.save();
    expect(await agent.sh('git status --short | xargs')).toBe('M a.js ?? new');
    expect(await agent.sh('git diff --cached')).toBe('');
  });
});

test('a workspace of release 0.1.0 goes on with its edits, and without what its set-up made', async () => {
  const agent = await rig.workspace(shop);
  const { folder, checkout } = agent.workspace;
  for (const name of readdirSync(join(folder, 'tracker'))) rmSync(join(folder, 'tracker', name));
  // The tracker as that release left it after set-up.
  const old = join(rig.dir, 'old-tracker');
  await agent.sh(`rm -rf .git; git init -q -b work; echo /mirror/objects > .git/objects/info/alternates
    git reset -q ${shop.head}; ${SET_UP.setup[0]}`);
  shell(
    checkout.treeFolder,
    String.raw`export GIT_DIR=${old} GIT_WORK_TREE=$PWD; git init -q --template=; mkdir $GIT_DIR/info
    echo ${shop.upstream.mirror.objects} > $GIT_DIR/objects/info/alternates; git read-tree ${shop.head}
    printf '/vendor/tool/\n/big\\ \\[1\\]/\n' > $GIT_DIR/info/exclude; git add -A; git write-tree > $GIT_DIR/after-setup
    echo merged > built/restored; git add -f built/restored
    echo /mirror/objects > $GIT_DIR/objects/info/alternates`,
  );
  cpSync(old, join(folder, 'tracker'), { recursive: true });
  await agent.sh('echo b > a.js; rm gone; echo 1 > test/new');

  await agent.workspace.catchUp(shop.upstream, agent.base, signal);
  const saved = await agent.save();
  expect(await agent.changes(saved)).toEqual(['M\ta.js', 'A\tbuilt/restored', 'D\tgone', 'A\ttest/new']);
  expect(await agent.sh('git describe --tags origin/HEAD main')).toMatch(/^v1\.2\.0/);
  expect(await (await rig.resume(shop, SET_UP, saved)).changes()).toEqual([
    'M\ta.js',
    'A\tbuilt/restored',
    'D\tgone',
    'A\ttest/new',
  ]);
});
