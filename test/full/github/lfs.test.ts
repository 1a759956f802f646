import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { commit, git, makeSource, refusal, useGitHub } from '../../github/setting.ts';

const the = useGitHub();
const ART = 'acme/art';
const LOGO = Buffer.from([0, 1, 2, 255]);
const FILTER = ['-c', 'filter.lfs.process=git-lfs filter-process', '-c', 'filter.lfs.required=true'];
const oidOf = (content: Buffer | string) => createHash('sha256').update(content).digest('hex');
const pointerTo = (content: Buffer | string) => ({ oid: oidOf(content), size: content.length });
let seed: string;

beforeAll(async () => {
  seed = await makeSource(join(the.root, 'art'));
  await git(seed, 'lfs', 'install', '--local');
  await git(seed, 'lfs', 'track', '*.bin');
  await commit(seed, 'logo.bin', LOGO);
});
beforeEach(async () => void (await the.github.addRepository(ART, seed, { private: true })));

async function clone(url = the.github.as('control').gitUrl(ART)) {
  const dir = mkdtempSync(join(the.root, 'clone-'));
  await git(dir, 'clone', '--quiet', ...FILTER, url, '.');
  await git(dir, 'lfs', 'install', '--local');
  return dir;
}

async function batch(login: string | undefined, operation: string, objects: unknown[], repo = ART) {
  const reply = await fetch(`${the.github.url}/${repo}.git/info/lfs/objects/batch`, {
    method: 'POST',
    headers: login ? { authorization: `Basic ${btoa(`x-access-token:token-${login}`)}` } : {},
    body: JSON.stringify({ operation, objects }),
  });
  return { ...(await reply.json()), status: reply.status };
}

const answered = () =>
  the.github.requests().flatMap(({ route, status, login, repo }) => {
    return route.startsWith('git lfs') && status !== 401 ? [`${route} ${status} ${login} ${repo}`] : [];
  });

test('git-lfs downloads what the seed held, and uploads a new file to that repository alone', async () => {
  const dir = await clone();
  expect(readFileSync(join(dir, 'logo.bin'))).toEqual(LOGO);
  await commit(dir, 'new.bin', 'fresh');
  await git(dir, 'push', '--quiet');
  expect(the.github.lfsObject(ART, oidOf('fresh'))).toEqual(Buffer.from('fresh'));
  expect(the.github.lfsObject('acme/shop', oidOf('fresh'))).toBeUndefined();
  const calls = ['batch', 'download', 'locks', 'batch', 'upload', 'verify'];
  expect(answered()).toEqual(calls.map((call) => `git lfs ${call} 200 control ${ART}`));
});

test('a push is refused until every object in its new commits is uploaded', async () => {
  const dir = await clone();
  const before = the.github.branchSha(ART, 'trunk');
  await commit(dir, 'new.bin', 'first');
  await commit(dir, 'new.bin', 'second');
  const refused = await git(dir, 'push', '--no-verify').catch(({ stderr }) => stderr);
  expect(refused).toContain('GH008: Your push referenced at least 2 unknown Git LFS objects:');
  expect(refused).toContain(oidOf('first'));
  expect(refused).toContain('(pre-receive hook declined)');
  expect(the.github.branchSha(ART, 'trunk')).toBe(before);

  await git(dir, 'lfs', 'push', '--all', 'origin');
  const quoted = `A pointer:\nversion https://git-lfs.github.com/spec/v1\noid sha256:${oidOf('other')}\nsize 5\n`;
  const head = await commit(dir, 'notes.txt', quoted);
  await git(dir, 'push', '--no-verify');
  expect(the.github.branchSha(ART, 'trunk')).toBe(head);
});

test('a batch answers for each object, and has the permissions of git', async () => {
  const objects = [pointerTo(LOGO), pointerTo('absent'), { oid: '../../config', size: 1 }];
  expect((await batch('read', 'download', objects)).objects).toMatchObject([
    { actions: { download: {} } },
    { error: { code: 404 } },
    { error: { code: 422 } },
  ]);
  expect((await batch('write', 'upload', [pointerTo(LOGO)])).objects).toEqual([pointerTo(LOGO)]);
  expect(await batch('read', 'upload', objects)).toMatchObject(refusal(403, 'write access'));
  expect(await batch('none', 'download', objects)).toMatchObject(refusal(404));
  expect(await batch(undefined, 'download', objects)).toMatchObject(refusal(401));
  expect(await batch('write', 'delete', objects)).toMatchObject(refusal(422, 'needs an operation'));
});

test('a transfer needs its own header, and an upload needs the announced content', async () => {
  const { upload, verify } = (await batch('write', 'upload', [pointerTo('right')])).objects[0].actions;
  const put = async (headers: Record<string, string>, body: string) =>
    (await fetch(upload.href, { method: 'PUT', headers, body })).status;
  const body = JSON.stringify(pointerTo('right'));
  const verified = async () => (await fetch(verify.href, { method: 'POST', headers: verify.header, body })).status;
  expect(await put({ authorization: 'token token-write' }, 'right')).toBe(403);
  expect(await put(verify.header, 'right')).toBe(403);
  expect(await put(upload.header, 'wrong')).toBe(400);
  expect(await verified()).toBe(404);
  expect(await put(upload.header, 'right')).toBe(200);
  expect(await verified()).toBe(200);
});

test('a fault on an upload stops the push', async () => {
  const dir = await clone();
  await commit(dir, 'new.bin', 'fresh');
  the.github.failOnce('git lfs batch', 403, { message: 'This repository is over its data quota.' });
  await expect(git(dir, 'push')).rejects.toThrow('over its data quota');
  expect(the.github.lfsObject(ART, oidOf('fresh'))).toBeUndefined();
  the.github.dropReplyOnce('git lfs upload');
  await git(dir, 'push');
  expect(the.github.requests().filter(({ fault }) => fault === 'drop')).toMatchObject([{ route: 'git lfs upload' }]);
  expect(the.github.lfsObject(ART, oidOf('fresh'))).toEqual(Buffer.from('fresh'));
});

test('only a public repository can be read with no credentials, and none can be written', async () => {
  await the.github.addRepository('acme/open', seed, { private: false });
  const dir = await clone(the.github.repository('acme/open').cloneUrl);
  expect(readFileSync(join(dir, 'logo.bin'))).toEqual(LOGO);
  await commit(dir, 'total.js', 'two\n');
  await expect(git(dir, 'push', '--no-verify')).rejects.toThrow('could not read Username');
  expect(await batch(undefined, 'upload', [pointerTo('new')], 'acme/open')).toMatchObject(refusal(401));

  for (const repo of [ART, 'acme/shop', 'acme/absent']) {
    expect((await fetch(`${the.github.url}/${repo}.git/info/refs?service=git-upload-pack`)).status).toBe(401);
  }
  await expect(clone(the.github.as('none').gitUrl(ART))).rejects.toThrow('not found');
  const art = { owner: 'acme', repo: 'art' };
  expect((await the.api.repos.get(art)).data).toMatchObject({ private: true, visibility: 'private' });
  await expect(the.client('token-none').repos.get(art)).rejects.toMatchObject(refusal(404));
});
