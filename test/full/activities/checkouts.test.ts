import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { createRepository } from '../../../simulator/git-repository.ts';
import { useActivities } from '../../activities/rig.ts';
import { freePort } from '../../support/ports.ts';
import { shell } from '../../workspaces/rig.ts';
import { asks, done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SECRETS } from '../../world/world.ts';

const WITH_LFS = 'git lfs install --local --skip-repo; git lfs track "*.bin"';
const oidOf = (text) => createHash('sha256').update(text).digest('hex');
const pins = {};

const world = useActivities(async ({ github, dir }) => {
  async function add(name, files, script = '', options = { private: true }) {
    const seed = join(dir, 'seeds', name);
    await createRepository(seed, files);
    pins[name] = shell(seed, `${script}\ngit commit -q --allow-empty -m More; git rev-parse HEAD`).slice(-40);
    shell(seed, 'echo later > later; git add later; git commit -qm Later');
    await github.addRepository(name, seed, options);
  }
  const pin = (
    path,
    name,
    url,
  ) => `git config -f .gitmodules submodule.${path}.path ${path}; git config -f .gitmodules submodule.${path}.url ${url}
    git add .gitmodules; git update-index --add --cacheinfo 160000,${pins[name]},${path}`;
  const { origin, hostname } = new URL(github.url);

  await add('acme/deep', { 'deep.txt': 'deep\n' }, `${WITH_LFS}; echo weights > model.bin; git add -A`);
  await add('acme/lib', { 'lib.txt': 'lib\n' }, pin('inner', 'acme/deep', `git@${hostname}:acme/deep.git`));
  await add('others/open', { 'open.txt': 'open\n' }, '', { private: false });
  await add('acme/vault', { 'secret.txt': 'crown jewels\n' });
  const verify =
    'verify: [sh check.sh, "cat vendor/lib/lib.txt vendor/lib/inner/deep.txt open/open.txt; grep weights vendor/lib/inner/model.bin"]\n';
  const modules = [pin('vendor/lib', 'acme/lib', '../lib'), pin('open', 'others/open', `${origin}/others/open`)];
  await add('acme/modular', shop(verify), modules.join('\n'));
  await add('acme/prying', shop(), pin('data', 'acme/vault', '../vault.git'));
  // Nothing listens there, so all of LFS fails if Control goes where the repository says.
  const elsewhere = `git config -f .lfsconfig lfs.url http://127.0.0.1:${await freePort()}/lfs`;
  const assets = shop('merge: auto\nverify: ["! grep -l git-lfs *.bin", "grep pixels logo.bin"]\n');
  await add('acme/assets', assets, `${WITH_LFS}; echo pixels > logo.bin; ${elsewhere}; git add -A`);
  const tagged =
    'setup: [git describe --tags, echo regenerated > lock]\nverify: [git diff --stat origin/main...HEAD, git diff --stat main]\n';
  await add('acme/tagged', shop(tagged, { lock: 'stale\n', 'cache/a': '1\n' }), 'git tag v1.0.0');
  const repos = ['modular', 'prying', 'assets', 'tagged'].map((name) => `acme/${name}`);
  return { repos: {}, config: { repos, submodule_repos: ['acme/lib', 'acme/deep'] } };
});

test('tags and origin are there, and a tracked file that set-up alters stays out until the agent stages it', async () => {
  const stages = run('git add lock; echo cache > .gitignore; git rm -rq --cached cache');
  const issue = await world.label('Fix the total', {
    repo: 'acme/tagged',
    agent: turns([run(FIX), done()], [stages, done()]),
  });
  await issue.reaches('in-review');
  expect(issue.calls[0].prompts[0]).toContain('Set-up changed lock.');
  expect(issue.changedFiles()).toEqual(['total.sh']);
  expect(issue.pulls[0].body).toMatch(/Set-up changed tracked files.*`lock`/);

  await issue.comment('/control tell Mend the lock file, and drop the cache.');
  await world.eventually(() => expect(issue.pulls[0].body).not.toContain('Set-up changed'));
  expect(issue.changedFiles()).toEqual(['.gitignore', 'cache/a', 'lock', 'total.sh']);
  expect(issue.git('show', `${issue.branch}:lock`)).toBe('regenerated');
});

test('submodules are at their pinned commits, a moved pin is published, and edits inside one are reported', async () => {
  const look = 'git submodule status --recursive; git status --short; ls vendor/lib open';
  const edits = `${FIX}; git -C open checkout -q origin/main; echo edit >> vendor/lib/inner/deep.txt
    cd vendor/lib; echo 1 > mine; git add mine; git commit -qm Mine`;
  const issue = await world.label('Fix the total', {
    repo: 'acme/modular',
    agent: turns([run(look), run(edits), done()]),
  });
  await issue.reaches('in-review');

  const seen = issue.calls[1].outputs[0];
  for (const [name, path] of [
    ['acme/lib', 'vendor/lib'],
    ['acme/deep', 'vendor/lib/inner'],
    ['others/open', 'open'],
  ])
    expect(seen).toContain(` ${pins[name]} ${path} `);
  expect(seen).not.toContain('later');
  expect(issue.changedFiles()).toEqual(['open', 'total.sh']);
  expect(issue.git('rev-parse', `${issue.branch}:open`)).toBe(world.github.branchSha('others/open', 'main'));
  expect(issue.pulls[0].body).toMatch(
    /inside submodules are left out.*: `vendor\/lib`, `vendor\/lib\/inner\/deep.txt`\./,
  );
});

test('.gitmodules cannot be used to read a private repository that the operator has not listed', async () => {
  const issue = await world.label('Fix the total', { repo: 'acme/prying' });
  await issue.reaches('needs-you', /The submodule data cannot be read.*add acme\/vault to submodule_repos/);
  expect(issue.calls).toEqual([]);

  const content = 'submodules: false\nverify: [sh check.sh, "! ls data | grep ."]\n';
  await world.github.as('maintainer').commitFile(issue.repo, { path: '.github/control.yaml', content });
  await issue.comment('/control retry');
  await issue.reaches('in-review');
  expect(issue.changedFiles()).toEqual(['total.sh']);
});

test('checks see what is in Git LFS, new content is scanned for secrets, and it is uploaded before the push', async () => {
  const first = run(`cat logo.bin; echo more pixels > logo.bin; echo ${SECRETS.MODEL_KEY} > new.bin`);
  const agent = turns([first, done()], [run('echo harmless > new.bin; git add -A'), done()]);
  const issue = await world.label('Draw', { repo: 'acme/assets', agent });
  await issue.reaches('needs-you', "one of the operator's secrets, in new.bin");
  expect(issue.calls[1].outputs[0]).toMatch(/^pixels$/m);

  await issue.comment('/control retry');
  await issue.reaches('done');
  for (const [path, text] of [
    ['logo.bin', 'more pixels\n'],
    ['new.bin', 'harmless\n'],
  ]) {
    expect(issue.git('show', `main:${path}`)).toContain(`oid sha256:${oidOf(text)}`);
    expect(String(world.github.lfsObject(issue.repo, oidOf(text)))).toBe(text);
  }
  expect(world.github.lfsObject(issue.repo, oidOf(`${SECRETS.MODEL_KEY}\n`))).toBeUndefined();
});

test('what the agent pulls from the base is not taken for its change, before the pull request or after', async () => {
  const pull = run('git pull -q --rebase --autostash origin main');
  const issue = await world.label('Fix the total', {
    repo: 'acme/tagged',
    agent: turns([run(FIX), asks('Well?')], [pull, done()]),
  });
  await issue.reaches('needs-you');
  for (const name of ['first', 'second']) {
    const before = issue.pulls[0]?.headSha;
    const moved = await world.github
      .as('maintainer')
      .commitFile(issue.repo, { path: `.github/${name}`, content: name });
    await issue.comment('/control tell Go on.');
    await world.eventually(() => expect(issue.pulls[0]?.headSha).not.toBe(before));
    await issue.reaches('in-review', issue.pulls[0].headSha);
    expect(issue.git('log', '-1', '--format=%P', issue.branch)).toBe([before, moved].filter(Boolean).join(' '));
    expect(issue.changedFiles()).toEqual(['total.sh']);
  }
});
