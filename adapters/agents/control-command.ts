import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command, Mount, OpenSandbox } from '../sandbox/sandbox.ts';

const PROGRAM = 'ask-control.mjs';

/** What a process in the sandbox needs to run `"$CONTROL_GRAPH" COMMAND TEXT`, which the gateway passes to Control. */
export async function provideCommand(sandbox: OpenSandbox, scratch: string): Promise<Omit<Command, 'argv'>> {
  const mount: Mount = { host: join(scratch, 'command'), inside: '/control/command' };
  const argv = [process.execPath, join(sandbox.pathOf(mount), PROGRAM), sandbox.gatewayUrl];
  const quoted = argv.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
  await mkdir(mount.host);
  await copyFile(join(import.meta.dirname, 'inside', PROGRAM), join(mount.host, PROGRAM));
  await writeFile(join(mount.host, 'run'), `#!/bin/sh\nexec ${quoted} "$@"\n`, { mode: 0o755 });
  return { mounts: [mount], env: { CONTROL_GRAPH: join(sandbox.pathOf(mount), 'run') } };
}
