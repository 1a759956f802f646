import { existsSync, globSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { useRig } from '../workspaces/rig.ts';

const rig = useRig({ host: { install_cache_mb: 3 } });
const FILES = { 'package.json': '{}\n', 'api/package.json': '{}\n', 'api/main.js': '1\n', 'README.md': 'Hello\n' };
/** Each run leaves another id. */
const INSTALL = 'mkdir deps; cat /proc/sys/kernel/random/uuid | tee deps/id > ~/id';
const POLICY = { install: [INSTALL], verify: ['cat deps/id'] };

const idOf = async (repository, policy = POLICY) => (await rig.check(repository, policy)).output;
const kept = () => globSync('*', { cwd: join(rig.host.path, 'installs') });

test("install sees its inputs and nothing else: no source, no git, no mirror and no Issue's name", async () => {
  const repository = await rig.repository(FILES);
  const install = ['{ find . -type f | sort; ls /mirror || true; echo "[$CONTROL_ISSUE]"; } > ~/seen 2> /dev/null'];
  const verify = ['cat ~/seen README.md; git status --short'];
  expect((await rig.check(repository, { install, verify })).output).toBe(
    './api/package.json\n./package.json\n[]\nHello\n',
  );
  expect((await rig.check(repository, { install, install_inputs: ['api'], verify })).output).toBe(
    './api/main.js\n./api/package.json\n[]\nHello\n',
  );
});

test('it runs again only for other inputs, other commands or another repository', async () => {
  const repository = await rig.repository(FILES);
  const first = await idOf(repository);
  await repository.push('echo 2 > api/main.js; git commit -qam Source');
  const again = await rig.check(repository, POLICY);
  expect(again.output).toBe(first);
  expect(again.checks[0]).toMatchObject({ stage: 'install', outcome: 'passed earlier, on the same inputs' });

  const others = [
    await idOf(repository, { ...POLICY, install: [INSTALL, 'true'] }),
    await idOf(await rig.repository(FILES)),
  ];
  await repository.push('echo \'{"name":"api"}\' > api/package.json; git commit -qam Manifest');
  expect(new Set([first, ...others, await idOf(repository)]).size).toBe(4);
});

test('a kept install that is damaged reaches no checkout, also when a spare copy of it was ready', async () => {
  const repository = await rig.repository(FILES);
  const before = kept();
  const first = await idOf(repository);
  const [digest] = kept().filter((name) => !before.includes(name));
  const entry = join(rig.host.path, 'installs', digest);
  await eventually(() => expect(rig.tools.installs.hasSpare(digest)).toBe(true));

  writeFileSync(join(entry, 'tree/deps/id'), 'damaged\n');

  expect(await idOf(repository)).toBe(first);
  expect([first, 'damaged\n']).not.toContain(await idOf(repository));
});

test('attributes make it run again only where they can apply to an input', async () => {
  const repository = await rig.repository(FILES);
  const ids = [await idOf(repository)];
  for (const folder of ['ap', 'api', '.']) {
    await repository.push(
      `mkdir -p ${folder}; echo '*.md text' > ${folder}/.gitattributes; git add -A; git commit -qm A`,
    );
    ids.push(await idOf(repository));
  }
  expect(ids[1]).toBe(ids[0]);
  expect(new Set(ids).size).toBe(3);
});

test('checkouts that need it at once share one run, and what one writes reaches no other', async () => {
  const repository = await rig.repository(FILES);
  const spoiling = {
    ...POLICY,
    verify: ['cat deps/id ~/id > /tmp/ids; echo spoilt | tee deps/id > ~/id; cat /tmp/ids'],
  };
  const outputs = await Promise.all([1, 2, 3].map(() => idOf(repository, spoiling)));
  outputs.push(await idOf(repository, spoiling));
  expect(outputs[0]).toMatch(/^([0-9a-f-]{36}\n)\1$/);
  expect(new Set(outputs).size).toBe(1);
});

test('the commit wins over what install made, but an input that it rewrote is named', async () => {
  const repository = await rig.repository(FILES);
  const install = ['echo rewritten > package.json; echo stub > README.md; ln -s /tmp api/main.js; git init -q'];
  const { output, altered } = await rig.check(repository, {
    install,
    verify: ['cat package.json README.md api/main.js; git log --format=%s'],
  });
  expect(output).toBe('rewritten\nHello\n1\nStart the project\n');
  expect(altered).toEqual(['package.json']);
});

test('set-up cannot hide what it alters by a mark in the index', async () => {
  const setup = ['git update-index --assume-unchanged README.md; echo Bye > README.md; git rm -q api/main.js'];
  expect((await rig.check(await rig.repository(FILES), { setup, verify: ['true'] })).altered).toEqual([
    'README.md',
    'api/main.js',
  ]);
});

test('one that needs the sources says to move it to setup, and is not kept', async () => {
  const before = kept();
  const run = await rig.check(await rig.repository(FILES), { install: ['cat api/main.js'], verify: ['true'] });
  expect(run.checks).toMatchObject([{ stage: 'install', passed: false }]);
  expect(run.advice).toContain('If the command needs the sources, move it to `setup`.');
  expect(kept()).toEqual(before);
});

test('one that is cut short leaves nothing, and a checkout that waited for it runs it anew', async () => {
  const repository = await rig.repository(FILES);
  const policy = { install: [`${INSTALL}; echo begun; until [ -e go ]; do sleep 0.05; done`], verify: ['cat deps/id'] };
  const before = kept();
  const stopping = new AbortController();
  const listen = (heard) => ({ onStart() {}, onOutput: () => heard.resolve(), onWait: () => heard.waits?.resolve() });
  const [firstRun, secondRun] = [
    Promise.withResolvers(),
    { ...Promise.withResolvers(), waits: Promise.withResolvers() },
  ];
  const first = rig.check(repository, policy, { signal: stopping.signal, progress: listen(firstRun) });
  await firstRun.promise;
  const second = rig.check(repository, policy, { progress: listen(secondRun) });
  await secondRun.waits.promise;
  stopping.abort(new Error('Stopped'));
  await expect(first).rejects.toThrow('Stopped');
  await secondRun.promise;
  expect(kept()).toEqual(before);

  const scratch = join(rig.host.path, 'scratch');
  const [job] = await eventually(() => {
    expect(readdirSync(scratch)).toHaveLength(1);
    return readdirSync(scratch);
  });
  writeFileSync(join(scratch, job, 'install/tree/go'), '');
  expect((await second).checks.map(({ outcome }) => outcome)).toEqual(['passed', 'passed']);
});

test('the least recently used go first once the cache is full, and one that can never fit still serves', async () => {
  const repository = await rig.repository(FILES);
  const sized = (name, kb) => ({ ...POLICY, install: [`${INSTALL}; head -c ${kb}K /dev/urandom > ${name}`] });
  const [a, b] = [await idOf(repository, sized('a', 1200)), await idOf(repository, sized('b', 1200))];
  await idOf(repository, sized('a', 1200));
  await idOf(repository, sized('c', 1200));
  expect(await idOf(repository, sized('huge', 4000))).toMatch(/^[0-9a-f-]{36}\n$/);
  expect(kept().filter((digest) => existsSync(join(rig.host.path, 'installs', digest, 'tree/huge')))).toEqual([]);
  expect(await idOf(repository, sized('a', 1200))).toBe(a);
  expect(await idOf(repository, sized('b', 1200))).not.toBe(b);

  await rig.tools.installs.trim(Date.now() + 1000);
  expect(kept()).toEqual([]);
  await eventually(() => expect(readdirSync(rig.host.copies)).toEqual([]));
});

test('one whose size is lost is removed', async () => {
  await idOf(await rig.repository(FILES));
  expect(kept()).not.toEqual([]);
  for (const digest of kept()) writeFileSync(join(rig.host.path, 'installs', digest, 'kilobytes'), '');
  await rig.tools.installs.trim();
  expect(kept()).toEqual([]);
});
