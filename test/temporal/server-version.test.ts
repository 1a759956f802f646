import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chooseProgram, PINNED_SERVER } from '../../adapters/temporal/server-version.ts';

const { PATH } = process.env;
let dir;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'temporal-version-'));
});
afterEach(() => {
  process.env.PATH = PATH;
  rmSync(dir, { recursive: true });
});

function choose(files, versions) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  for (const version of versions) {
    mkdirSync(join(dir, version));
    const script = `#!/bin/sh\necho 'temporal version 0.0.0-DEV (Server ${version}, UI 2.49.1)'`;
    writeFileSync(join(dir, version, 'temporal'), script, { mode: 0o755 });
  }
  process.env.PATH = versions.map((version) => join(dir, version)).join(':');
  return chooseProgram(dir);
}

const database = (note) => ({ 'temporal.db': '', ...(note && { 'server-version': `${note}\n` }) });

test.each([
  ['a new database gets the pinned version', {}, ['1.99.0', PINNED_SERVER], PINNED_SERVER],
  ['or else the first that runs', {}, ['broken', '1.99.0', '1.20.0'], '1.99.0'],
  ['a note whose database is gone means nothing', { 'server-version': '1.20.0' }, ['1.99.0'], '1.99.0'],
  ['a database gets its own minor version', database('1.20.0'), [PINNED_SERVER, '1.20.0-15.0', '1.20.3'], '1.20.3'],
  ['one with no note gets the first, as it always did', database(), ['1.20.0', PINNED_SERVER], '1.20.0'],
  ['and so does one with a damaged note', database('\0\0'), ['1.20.0', PINNED_SERVER], '1.20.0'],
])('%s', async (_name, files, versions, version) => {
  expect(await choose(files, versions)).toEqual({ version, path: join(dir, version, 'temporal') });
});

test.each(['1.19.9', '1.21.0', '1.2.0'])('Server %s is not given the database of 1.20.0', async (version) => {
  await expect(choose(database('1.20.0'), [version])).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringMatching(`Server 1.20.0 wrote .*temporal has ${version}.* Or move ${dir} away`),
  });
});

test('the bootstrap installs the pinned version', () => {
  expect(readFileSync('scripts/bootstrap', 'utf8')).toContain(`\ntemporal_server=${PINNED_SERVER}\n`);
});
