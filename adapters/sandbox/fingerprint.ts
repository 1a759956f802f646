import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, uniq } from 'es-toolkit';
import { realLocation } from './host-paths.ts';
import { SYSTEM_PATH } from './layout.ts';
import type { SandboxSettings } from './sandbox.ts';
import { toolFoldersOf } from './toolchains.ts';
import { findVersionManagers } from './version-managers.ts';

const OS_RELEASE = '/etc/os-release';

/** A digest of the tools that a sandbox sees. It reads no program, only where each is, its size and its date. */
export function fingerprintOf({ driver, path, readPaths, env, hostEnv = process.env }: SandboxSettings): string {
  const search = [env.PATH ?? '', path, dirname(process.execPath), ...SYSTEM_PATH].join(':');
  const folders = uniq(toolFoldersOf(search).map((folder) => realpathSync.native(folder)));
  const facts = {
    system: [driver, process.platform, process.arch, existsSync(OS_RELEASE) && readFileSync(OS_RELEASE, 'utf8')],
    programs: folders.map(describeFiles),
    managers: findVersionManagers(folders, hostEnv).map(({ versions, settings, homeFiles, defaults }) => [
      versions.map((version) => [version, realLocation(version), describeFiles(join(version, 'bin'))]),
      settings,
      homeFiles,
      defaults,
    ]),
    readPaths: readPaths.map((each) => realLocation(each)),
    env: Object.entries(env).sort(),
  };
  return hash('sha256', JSON.stringify(facts));
}

function describeFiles(folder: string): string[] {
  if (!attempt(() => statSync(folder).isDirectory())[1]) return [];
  return readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      try {
        const real = entry.isSymbolicLink() ? realpathSync.native(path) : path;
        const found = statSync(real);
        return found.isFile() && found.mode & 0o111 ? [`${path} ${real} ${found.size} ${found.mtimeMs}`] : [];
      } catch {
        // A broken link, or a file that an upgrade has just removed.
        return [];
      }
    })
    .sort();
}
