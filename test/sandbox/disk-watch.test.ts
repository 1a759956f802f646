import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { watchDisk } from '../../adapters/sandbox/limits/disk-watch.ts';
import { eventually } from '../support/eventually.ts';

const folder = mkdtempSync(join(tmpdir(), 'disk-watch-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('a cancelled measurement ends, though the child of bwrap would outlive it', async () => {
  // The real bwrap is like this only for an instant, as it starts.
  const bwrap = join(folder, 'bwrap');
  writeFileSync(bwrap, `#!/bin/sh\nsleep 600 &\ntouch '${folder}/started'\nwait\n`, { mode: 0o755 });
  const cancel = new AbortController();
  const checking = watchDisk(bwrap, folder, [folder], 0, 0).check(0, false, cancel.signal);
  await eventually(() => expect(existsSync(join(folder, 'started'))).toBe(true));

  cancel.abort(new Error('No longer needed'));

  await expect(checking).rejects.toThrow('No longer needed');
});
