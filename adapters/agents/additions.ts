import { realpath } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { Mount, OpenSandbox } from '../sandbox/sandbox.ts';
import { INSIDE } from './launch.ts';

/** An extension, plugin or skill that the operator listed, with its read-only mount and its path for a process inside. */
export interface Addition {
  host: string;
  mount: Mount;
  path: string;
}

export function locate(what: string, listed: string): Promise<string> {
  return realpath(listed).catch((cause) => {
    throw new Error(`the ${what} ${listed} cannot be read (${cause.code})`, { cause });
  });
}

/** One that was installed from npm comes with the `node_modules` around it, where its dependencies are. */
export function mountAdditions(
  sandbox: OpenSandbox,
  what: 'extension' | 'plugin' | 'skill',
  paths: string[] = [],
): Promise<Addition[]> {
  return Promise.all(
    paths.map(async (listed, index) => {
      const path = await locate(what, listed);
      const host = /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? path;
      const mount = { host, inside: `${INSIDE}/${what}s/${index}/${basename(host)}` };
      return { host: path, mount, path: join(sandbox.pathOf(mount), relative(host, path)) };
    }),
  );
}
