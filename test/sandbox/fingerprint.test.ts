import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { sh, useHost } from './host.ts';

const host = useHost();
const pathWith = (...folders) => [...folders.map((each) => host.at(each)), process.env.PATH].join(':');
const sandboxWith = (changes = {}) => createSandbox(host.settings({ path: pathWith('tools/bin'), ...changes }));

test('the fingerprint is the same after a restart, also under npm run', async () => {
  host.write({ 'tools/bin/tool': '#!/bin/sh\n', 'project/node_modules/.bin/other': '#!/bin/sh\n' });
  const first = await sandboxWith().fingerprint();
  host.write({ 'tools/bin/notes.txt': 'not a program' });

  expect(await sandboxWith().fingerprint()).toBe(first);
  expect(await sandboxWith({ path: pathWith('project/node_modules/.bin', 'tools/bin') }).fingerprint()).toBe(first);
});

test('it changes with a tool, sandbox.env and read_paths', async () => {
  host.write({ 'tools/bin/tool': '#!/bin/sh\n' });
  const sandbox = sandboxWith();
  const before = await sandbox.fingerprint();
  host.write({ 'tools/bin/tool': '#!/bin/sh\necho 2\n' });

  const others = [sandbox, sandboxWith({ env: { CI: '1' } }), sandboxWith({ readPaths: [host.at('tools')] })];
  expect(new Set([before, ...(await Promise.all(others.map((each) => each.fingerprint())))]).size).toBe(4);
});

test('an upgrade that moves a link changes it, and the next sandbox has the new tool', async () => {
  host.write({ 'v1/tool': '#!/bin/sh\necho 1\n', 'v2/tool': '#!/bin/sh\necho 2\n' });
  mkdirSync(host.at('tools/bin'), { recursive: true });
  symlinkSync(host.at('v1/tool'), host.at('tools/bin/tool'));
  const sandbox = sandboxWith();
  const before = await sandbox.fingerprint();
  expect(await sh(await sandbox.open(host.spec()), 'tool')).toBe('1');

  rmSync(host.at('tools/bin/tool'));
  symlinkSync(host.at('v2/tool'), host.at('tools/bin/tool'));

  expect(await sandbox.fingerprint()).not.toBe(before);
  expect(await sh(await sandbox.open(host.spec()), 'tool')).toBe('2');
});
