// An npm registry on loopback, whose packages are packed from this checkout's node_modules.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import ownLock from '../../package-lock.json' with { type: 'json' };
import { listen } from '../../simulator/loopback.ts';

const ROOT = join(import.meta.dirname, '../..');
const AUDIT_PATH = '/-/npm/v1/security/advisories/bulk';
export const TEST_RUN_PATH = '/-/test-run';

interface Locked {
  version?: string;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}
const LOCKED = ownLock.packages as Record<string, Locked>;

export interface Registry {
  host: string;
  /** The `packages` of a lock file, without its root. */
  packages: Record<string, Locked>;
  /** How many of them are for this platform. */
  served: number;
  /** `npm ci` asks for an audit every time, even when its cache holds every package. */
  installs(): number;
  testRuns(): number;
  close(): Promise<void>;
}

/** Where Node finds `name` from the package at `from`. */
function locate(name: string, from: string): string | undefined {
  const path = join(from, 'node_modules', name);
  if (path in LOCKED) return path;
  return from === '.' ? undefined : locate(name, dirname(from));
}

function treeOf(names: string[]): Set<string> {
  const paths = new Set(names.map((name) => `node_modules/${name}`));
  for (const path of paths) {
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = LOCKED[path] ?? {};
    const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const found = locate(name, path);
      if (found) paths.add(found);
    }
  }
  return paths;
}

async function pack(folder: string): Promise<Uint8Array> {
  const args = ['--create', '--gzip', '--hard-dereference', `--exclude=${basename(folder)}/node_modules`];
  const options = { cwd: dirname(folder), encoding: 'buffer', stripFinalNewline: false } as const;
  return (await execa('tar', [...args, basename(folder)], options)).stdout;
}

/** Serves these packages with all that they depend on. */
export async function startRegistry(names: string[]): Promise<Registry> {
  const tarballs = new Map<string, Uint8Array>();
  const requests: string[] = [];
  const server = createServer(({ url = '' }, reply) => {
    requests.push(url);
    const body = url === AUDIT_PATH || url === TEST_RUN_PATH ? '{}' : tarballs.get(url);
    reply.writeHead(body ? 200 : 404).end(body);
  });
  const { url: origin, close } = await listen(server);
  const { host } = new URL(origin);

  const packages: Record<string, Locked & Record<string, unknown>> = {};
  for (const path of treeOf(names)) {
    const address = `/${path}.tgz`;
    const tarball = existsSync(join(ROOT, path)) ? await pack(join(ROOT, path)) : undefined;
    if (tarball) tarballs.set(address, tarball);
    const integrity = tarball && `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
    packages[path] = { ...LOCKED[path], dev: undefined, resolved: `http://${host}${address}`, integrity };
  }
  const count = (path: string): number => requests.filter((url) => url === path).length;
  return {
    ...{ host, packages, served: tarballs.size, close },
    installs: () => count(AUDIT_PATH),
    testRuns: () => count(TEST_RUN_PATH),
  };
}
