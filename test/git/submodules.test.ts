import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Staging } from '../../adapters/git/staging.ts';
import { fetchSubmodules } from '../../adapters/git/submodules.ts';
import { listTree } from '../../adapters/git/tree.ts';
import { freePort } from '../support/ports.ts';
import { shell, useRig } from '../workspaces/rig.ts';

const rig = useRig();
const GITMODULES = '[submodule "data"]\npath = data\nurl = ../vault\n';

/** The repositories for which a token is asked, when an agent's commit has that `.gitmodules`. */
async function tokensAskedFor(published, trustsUnpublished) {
  const { upstream, head } = await rig.repository({ [published]: GITMODULES });
  const staging = await Staging.create(mkdtempSync(join(rig.dir, 'scratch-')), upstream.mirror);
  const listing = `100644 blob $(git rev-parse ${head}:${published})\\t.gitmodules\\n160000 commit ${head}\\tdata\\n`;
  const entries = await listTree(staging.folder, shell(staging.folder, `printf "${listing}" | git mktree`));
  const asked = [];
  const access = { trustsUnpublished, allowsHost: () => false, tokenFor: (repo) => void asked.push(repo) };
  const remote = { ...upstream.remote, url: `http://127.0.0.1:${await freePort()}/acme/shop.git` };
  const fetching = fetchSubmodules({ ...upstream, remote }, { folder: staging.folder, entries }, access);
  await expect(fetching).rejects.toThrow('git fetch failed');
  return asked;
}

test('only a .gitmodules that was pushed as such, or that a person allowed, gets credentials', async () => {
  expect(await tokensAskedFor('.gitmodules', false)).toEqual(['acme/vault']);
  expect(await tokensAskedFor('notes.txt', false)).toEqual([]);
  expect(await tokensAskedFor('notes.txt', true)).toEqual(['acme/vault']);
});

test.each([
  ['https://git.example.com/group/lib', 'is on git.example.com, which is not in sandbox.allow_hosts'],
  ['/srv/git/lib', 'names no repository on the web'],
])('a submodule at %s is not fetched', async (url, words) => {
  const pin = 'git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),data; git commit -qm Pin';
  const repository = await rig.repository({ '.gitmodules': GITMODULES.replace('../vault', url) }, pin);
  const remote = { ...repository.upstream.remote, url: 'https://github.example.com/acme/shop.git' };
  const run = await rig.check({ ...repository, upstream: { ...repository.upstream, remote } }, { verify: ['true'] });
  expect(run).toMatchObject({ checks: [{ stage: 'checkout', passed: false }], advice: expect.stringContaining(words) });
});
