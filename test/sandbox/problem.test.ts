import { missingBubblewrap } from '../../adapters/sandbox/advice.ts';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { useHost } from './host.ts';

const host = useHost();
const problem = (changes) => createSandbox(host.settings(changes)).problem();

test.each(['bubblewrap', 'none'])('there is none where the driver %s runs', async (driver) => {
  expect(await problem({ driver })).toBeUndefined();
});

test('without bwrap it says how to install it, and no box opens', async () => {
  expect(await problem({ path: host.at() })).toMatch(/apt-get install bubblewrap.*throwaway.*sandbox.driver: none/s);
  await expect(host.open({ path: host.at() })).rejects.toThrow('not on the PATH');
});

test('macOS is told to use Linux', () => {
  expect(missingBubblewrap('darwin')).toMatch(/macOS.*Linux VM/);
});

test("with restricted user namespaces it gives bubblewrap's words and the fixes", async () => {
  host.write({ 'bin/bwrap': '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' });
  expect(await problem({ path: host.at('bin') })).toMatch(
    /uid map: Permission denied.*AppArmor.*Docker.*Ubuntu 24.04.*on the host itself.*driver: none/s,
  );
});

test('a read path that is missing or too broad is named', async () => {
  expect(await problem({ readPaths: [host.at('typo')] })).toContain(`${host.at('typo')}, which does not exist`);
  expect(await problem({ readPaths: ['/'] })).toContain('would cover');
});
