import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../../adapters/git/git.ts';
import { Mirror } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { createRepository } from '../../simulator/git-repository.ts';

let dir, origin, mirror, remote, calls;

beforeEach(async () => {
  dir = mkdtempSync(join(tmpdir(), 'control-mirror-'));
  origin = join(dir, 'origin');
  await createRepository(origin, { '.github/control.yaml': 'verify: [first]\n' });
  mirror = new Mirror(join(dir, 'mirror.git'));
  calls = 0;
  remote = { url: origin, token: async () => String(calls++), signal: new AbortController().signal };
});
afterEach(() => rmSync(dir, { recursive: true }));

async function commitPolicy(text) {
  writeFileSync(join(origin, '.github/control.yaml'), text);
  await git(origin, ['commit', '--quiet', '--all', '--message', 'Change the policy']);
  return git(origin, ['rev-parse', 'HEAD']);
}

test('callers that wait share the next fetch, but never one that began before they asked', async () => {
  const started = Promise.withResolvers();
  const released = Promise.withResolvers();
  function token() {
    started.resolve();
    return released.promise;
  }
  const early = mirror.fetchBranch({ ...remote, token }, 'main');
  await started.promise;
  const late = [1, 2, 3].map(() => mirror.fetchBranch(remote, 'main'));
  released.resolve('');

  expect(await Promise.all(late)).toEqual(Array(3).fill(await early));
  expect(calls).toBe(1);
});

test('a policy is remembered for its own commit only', async () => {
  const first = await mirror.fetchBranch(remote, 'main');
  expect((await mirror.readPolicy(first)).value.verify).toEqual(['first']);
  const second = await commitPolicy('verify: [second]\n');

  expect(await mirror.fetchBranch(remote, 'main')).toBe(second);
  expect((await mirror.readPolicy(second)).value.verify).toEqual(['second']);
  expect((await mirror.readPolicy(first)).value.verify).toEqual(['first']);
});

test('a mirror that was removed fetches again what it once held', async () => {
  const first = await mirror.fetchBranch(remote, 'main');
  await git(origin, ['branch', 'old']);
  const second = await commitPolicy('');
  await mirror.ensureCommit(remote, second);
  rmSync(mirror.folder, { recursive: true });
  await mirror.fetchBranch(remote, 'old');

  await mirror.ensureCommit(remote, second);

  expect(await mirror.contains(second, first)).toBe(true);
});

test("a push makes a deleted branch again, and never replaces a person's commit", async () => {
  const base = await mirror.fetchBranch(remote, 'main');
  mkdirSync(join(dir, 'scratch'));
  const staging = await Staging.create(join(dir, 'scratch'), mirror);
  const ours = await staging.draft(`${base}^{tree}`, base);
  const next = await staging.draft(`${base}^{tree}`, ours);

  expect(await staging.ensurePushed(remote, 'work', ours, base)).toEqual({ pushed: true });
  expect(await staging.ensurePushed(remote, 'work', ours, undefined)).toEqual({ pushed: true });

  const theirs = await commitPolicy('');
  await git(origin, ['branch', '--force', 'work', theirs]);
  expect(await staging.ensurePushed(remote, 'work', next, ours)).toEqual({ movedTo: theirs });
  expect(await staging.ensurePushed(remote, 'work', next, undefined)).toEqual({ movedTo: theirs });
  expect(await git(origin, ['rev-parse', 'work'])).toBe(theirs);
});
